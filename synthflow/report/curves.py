"""An error against ε for each synthesizer, laid out for an SVG with logarithmic axes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from synthflow.public.studies.results import Row

LEFT, RIGHT, TOP, BOTTOM = 48, 328, 10, 200
"""The plot's frame within the picture."""
LEAST_TICK_GAP = 28


@dataclass(frozen=True)
class Tick:
    at: float
    value: float


@dataclass(frozen=True)
class Line:
    synthesizer: str
    points: list[tuple[float, float]]


@dataclass(frozen=True)
class Curves:
    lines: list[Line]
    across: list[Tick]
    up: list[Tick]


def curves(summary: Sequence[Row], figure: str, floor: float) -> Curves | None:
    """An error below `floor` is drawn at it. A method that has no ε is a level line."""
    rows = [row for row in summary if row[figure] is not None]
    epsilons = sorted({row["epsilon"] for row in rows} - {None})
    if len(epsilons) < 2:
        return None
    powers = [math.log10(max(row[figure], floor)) for row in rows]
    lowest = math.floor(min(powers))
    highest = max(math.ceil(max(powers)), lowest + 1)

    def x(epsilon: float) -> float:
        share = math.log(epsilon / epsilons[0]) / math.log(epsilons[-1] / epsilons[0])
        return round(LEFT + share * (RIGHT - LEFT), 1)

    def y(power: float) -> float:
        return round(BOTTOM + (power - lowest) / (highest - lowest) * (TOP - BOTTOM), 1)

    points: dict[str, list[tuple[float, float]]] = {}
    for row, power in zip(rows, powers, strict=True):
        places = [x(row["epsilon"])] if row["epsilon"] else [LEFT, RIGHT]
        points.setdefault(row["synthesizer"], []).extend((place, y(power)) for place in places)
    return Curves(
        [Line(name, sorted(each)) for name, each in points.items()],
        _spaced([Tick(x(epsilon), epsilon) for epsilon in epsilons]),
        [Tick(y(power), 10.0**power) for power in range(lowest, highest + 1)],
    )


def _spaced(ticks: Sequence[Tick]) -> list[Tick]:
    kept = [ticks[0]]
    for tick in ticks[1:]:
        if tick.at - kept[-1].at >= LEAST_TICK_GAP:
            kept.append(tick)
    return kept
