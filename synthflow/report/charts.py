"""The geometry of every page's charts. templates/charts.html draws them, with no script."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self


class Frame(NamedTuple):
    """Where a plot lies within its picture."""

    left: int = 46
    right: int = 322
    top: int = 10
    bottom: int = 180


FRAME = Frame()
TICK_ROOM = 6.5
"""For each character of a tick's label."""


class Point(NamedTuple):
    x: float
    y: float
    low: float
    high: float


class Tick(NamedTuple):
    at: float
    label: str


@dataclass(frozen=True)
class Scale:
    """An axis that reaches from its first labelled value to its last."""

    labels: Mapping[float, str]
    stretch: Callable[[float], float] = float

    @classmethod
    def linear(cls, values: Sequence[float]) -> Self:
        """Through 0, in round steps."""
        return cls.around([0, *values])

    @classmethod
    def around(cls, values: Sequence[float]) -> Self:
        """From the least value to the greatest, in round steps."""
        low, high = min(values), max(values)
        least = (high - low) / 5 or 1
        power = 10.0 ** math.floor(math.log10(least))
        step = next(each * power for each in (1, 2, 5, 10) if each * power >= least)
        steps = range(math.floor(low / step), math.ceil(high / step) + 1)
        return cls({each * step: f"{each * step:,g}" for each in steps})

    @classmethod
    def logarithmic(cls, values: Sequence[float], floor: float) -> Self:
        """A value below `floor` is drawn at it."""
        powers = [math.log10(max(value, floor)) for value in values]
        lowest = math.floor(min(powers))
        ticks = [10.0**each for each in range(lowest, max(math.ceil(max(powers)), lowest + 1) + 1)]
        labels = {tick: f"{'≤' * math.isclose(tick, floor)}{tick:,g}" for tick in ticks}
        return cls(labels, lambda value: math.log(max(value, floor)))

    def place(self, value: float, start: float, end: float) -> float:
        low, high = self.stretch(min(self.labels)), self.stretch(max(self.labels))
        share = (self.stretch(value) - low) / (high - low) if high > low else 0.5
        return round(start + share * (end - start), 1)

    def ticks(self, start: float, end: float) -> list[Tick]:
        return [Tick(self.place(at, start, end), self.labels[at]) for at in sorted(self.labels)]


@dataclass(frozen=True)
class Plot:
    """Lines with a band at each point, in the picture's own coordinates."""

    lines: dict[str, list[Point]]
    across: list[Tick]
    up: list[Tick]
    goal: float | None

    @classmethod
    def of(
        cls, lines: Mapping[str, Sequence[Point]], x: Scale, y: Scale, goal: float | None = None
    ) -> Self:
        def height(value: float) -> float:
            return y.place(value, FRAME.bottom, FRAME.top)

        def placed(point: Point) -> Point:
            return Point(x.place(point.x, FRAME.left, FRAME.right), *map(height, point[1:]))

        return cls(
            {name: sorted(map(placed, points)) for name, points in lines.items() if points},
            _spaced(x.ticks(FRAME.left, FRAME.right)),
            y.ticks(FRAME.bottom, FRAME.top),
            None if goal is None else height(goal),
        )


def heights(lines: Mapping[str, Sequence[Point]]) -> list[float]:
    """All that a vertical scale must hold."""
    return [height for points in lines.values() for point in points for height in point[1:]]


def percent_of(value: float, whole: float) -> float:
    """How long a bar is, or how dark a cell."""
    return round(100 * min(max(value / (whole or 1), 0), 1), 1)


def _spaced(ticks: Sequence[Tick]) -> list[Tick]:
    kept = [ticks[0]]
    for tick in ticks[1:]:
        if tick.at - kept[-1].at >= TICK_ROOM * (len(tick.label + kept[-1].label) / 2 + 1):
            kept.append(tick)
    return kept
