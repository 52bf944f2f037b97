"""Each column's noisy real counts beside the synthetic ones."""

from dataclasses import dataclass

from synthflow.public.arrays import Columns
from synthflow.public.encoding import count_rows
from synthflow.public.scorecard import Scorecard

BAND_SIGMAS = 1.96
"""The true count lies this close to the noisy one, 19 times in 20."""
REPAIR_SIGMAS = 3.5


@dataclass(frozen=True)
class Bar:
    caption: str
    real: int
    synthetic: int


@dataclass(frozen=True)
class Chart:
    column: str
    bars: tuple[Bar, ...]
    band: int

    def percent(self, count: int) -> float:
        """Where a count lies on the chart's scale."""
        longest = max(max(bar.real + self.band, bar.synthetic, 1) for bar in self.bars)
        return round(100 * max(count, 0) / longest, 1)


@dataclass(frozen=True)
class Repair:
    column: str
    invalid: int | None
    """None where noise alone could explain the count."""
    clamped: int | None


def charts(scorecard: Scorecard, synthetic: Columns) -> list[Chart]:
    band = round(BAND_SIGMAS * scorecard.sigma)
    return [
        Chart(
            axis.cells.column,
            tuple(
                map(
                    Bar,
                    axis.captions,
                    map(round, real),
                    map(round, count_rows([axis.cells], synthetic)),
                )
            ),
            band,
        )
        for axis, real in zip(scorecard.axes, scorecard.counts, strict=True)
    ]


def repair_floor(scorecard: Scorecard) -> int:
    return max(round(REPAIR_SIGMAS * scorecard.repairs_sigma), 1)


def repairs(scorecard: Scorecard) -> list[Repair]:
    """The columns with more repaired or clamped cells than noise could explain."""
    floor = repair_floor(scorecard)
    return [
        Repair(axis.cells.column, *(round(count) if count >= floor else None for count in counts))
        for axis, counts in zip(scorecard.axes, scorecard.repairs, strict=True)
        if counts.max() >= floor
    ]
