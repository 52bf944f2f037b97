"""Intervals for figures that were measured with Gaussian noise, and grades that rest on them."""

import math
from typing import Literal, NamedTuple, Self

import numpy as np

from synthflow.public.arrays import Floats
from synthflow.public.guarantee import Record

BAND_SIGMAS = 1.96
"""An interval this wide holds the truth 19 times in 20."""
SURE_SIGMAS = 3.5
"""Noise seldom reaches this far, even once among the hundreds of figures of a report."""

Grade = Literal["close", "fair", "off", "cannot tell"]


class Estimate(Record):
    value: float
    low: float
    high: float

    def scaled(self, factor: float, offset: float = 0) -> Self:
        """`factor` is positive."""
        return type(self)(**{name: each * factor + offset for name, each in self})

    @property
    def stands_out(self) -> bool:
        """Whether it is surely not 0."""
        size = self.size()
        return size.value * BAND_SIGMAS > (size.value - size.low) * SURE_SIGMAS

    def size(self) -> Self:
        """The same figure without its sign."""
        ends = abs(self.low), abs(self.high)
        least = 0 if self.low <= 0 <= self.high else min(ends)
        return type(self)(value=abs(self.value), low=least, high=max(ends))


class Graded(Record):
    grade: Grade
    estimate: Estimate | None = None
    """None where noise hides the answer."""


class Measured(NamedTuple):
    """A number, and the standard deviation of its noise."""

    value: float
    sigma: float

    def interval(self) -> Estimate:
        band = BAND_SIGMAS * self.sigma
        return Estimate(value=self.value, low=self.value - band, high=self.value + band)


def grade_of(error: Estimate | None, tolerance: float) -> Grade:
    """Close is surely within the tolerance, fair within twice that, and off surely beyond it."""
    if error is None:
        return "cannot tell"
    size = error.size()
    if size.high <= 2 * tolerance:
        return "close" if size.high <= tolerance else "fair"
    return "off" if size.low > tolerance and size.stands_out else "cannot tell"


def graded(error: Estimate | None, tolerance: float) -> Graded:
    grade = grade_of(error, tolerance)
    return Graded(grade=grade, estimate=None if grade == "cannot tell" else error)


def is_precise(estimate: Estimate, tolerance: float) -> bool:
    """Whether to show a real figure. Going by its grade would show those that happen to agree."""
    return estimate.high - estimate.low <= 4 * tolerance


def ratio(top: Measured, bottom: Measured) -> Estimate | None:
    """Fieller's interval, for independent noises. None unless `bottom` is surely positive."""
    if bottom.interval().low <= 0:
        return None
    top_band, bottom_band = BAND_SIGMAS * top.sigma, BAND_SIGMAS * bottom.sigma
    room = bottom.value**2 - bottom_band**2
    middle = top.value * bottom.value / room
    band = math.sqrt((top.value * bottom_band) ** 2 + room * top_band**2) / room
    return Estimate(value=top.value / bottom.value, low=middle - band, high=middle + band)


def length(noisy: Floats, sigma: float) -> Estimate:
    """The Euclidean length that a vector had before each of its numbers got noise.

    Its squared noisy length follows a noncentral chi-squared law, which is inverted here.
    """
    cells, seen = noisy.size, float(np.sum((noisy / sigma) ** 2))
    # Noise that happens to be small is no evidence: it would shrink the interval to nothing.
    squares = {
        "value": max(seen - cells, 0),
        "low": _noncentrality(seen, cells, BAND_SIGMAS),
        "high": _noncentrality(max(seen, cells), cells, -BAND_SIGMAS),
    }
    return Estimate(**{name: sigma * math.sqrt(square) for name, square in squares.items()})


def _noncentrality(seen: float, cells: int, score: float) -> float:
    """The one under which `seen` has this standard score, or 0, by bisection."""
    low, high = 0.0, (math.sqrt(seen) + 2 * BAND_SIGMAS) ** 2
    for _ in range(40):
        middle = (low + high) / 2
        low, high = (middle, high) if _score(seen, cells, middle) > score else (low, middle)
    return low


def _score(seen: float, cells: int, noncentrality: float) -> float:
    """Sankaran's normal approximation, which spares a release the import of SciPy."""
    mean, half_variance = cells + noncentrality, cells + 2 * noncentrality
    h = 1 - 2 / 3 * mean * (cells + 3 * noncentrality) / half_variance**2
    p, m = half_variance / mean**2, (h - 1) * (1 - 3 * h)
    centre = 1 + h * p * (h - 1 - (2 - h) * m * p / 2)
    return ((seen / mean) ** h - centre) / (h * math.sqrt(2 * p) * (1 + m * p / 2))
