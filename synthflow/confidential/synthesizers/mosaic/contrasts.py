"""A column's contrasts: standardised functions of its cells, from the simplest up.

Two columns depend on each other just as far as their contrasts are correlated.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from synthflow.confidential.synthesizers.columns import Histogram
from synthflow.public.arrays import Floats, Ints
from synthflow.public.encoding import Marginal


@dataclass(frozen=True)
class Line:
    """The contrast that rises with a column's values: those less `mean`, over `deviation`."""

    place: int
    mean: float
    deviation: float


@dataclass(frozen=True, eq=False)
class Contrasts:
    """A label's is its indicator. A number has one for gaps, then its line, then finer waves."""

    values: Floats
    """(cells, contrasts)"""
    degrees: Ints
    """(contrasts,) how often each turns. Real dependence is mostly among those that turn least."""
    line: Line | None = None

    @classmethod
    def of(cls, histogram: Histogram, marginal: Marginal, reach: float) -> Self:
        mass = marginal.cell_mass
        if not histogram.is_numeric:
            return cls((np.eye(len(mass)) - mass) / np.sqrt(mass), np.ones(len(mass), int))
        gaps = int(marginal.cells.of_bin[-1] != marginal.cells.of_bin[-2])
        ranges = len(mass) - gaps
        degrees = np.arange(1, ranges)
        shapes, line = np.cos(np.outer(np.arange(len(mass)) + 0.5, degrees) * np.pi / ranges), None
        if ranges > 1:
            shapes[:, 0] = values = _cell_values(histogram, marginal, reach)
            mean = float(np.average(values[:ranges], weights=mass[:ranges]))
            line = Line(gaps, mean, float(mass[:ranges] @ (values[:ranges] - mean) ** 2) ** 0.5)
        if gaps:
            shapes = np.column_stack([np.arange(len(mass)) == ranges, shapes])
            degrees = np.append(1, degrees)
        return cls(_orthonormal(shapes, mass), degrees, line)


def _cell_values(histogram: Histogram, marginal: Marginal, reach: float) -> Floats:
    """The mean value in each cell, with tails cut off as the moments cut them."""
    reach *= histogram.deviation
    values = marginal.centres.clip(histogram.mean - reach, histogram.mean + reach)
    totals = np.bincount(marginal.cells.of_bin, np.append(values, 0) * marginal.mass)
    return totals / marginal.cell_mass


def _orthonormal(shapes: Floats, mass: Floats) -> Floats:
    """Each shape with a mean of 0 and a variance of 1, less all that those before it explain."""
    root = np.sqrt(mass)[:, None]
    axes, lengths = np.linalg.qr(np.hstack([root, shapes * root]))
    return (axes * np.copysign(1, np.diag(lengths)) / root)[:, 1:]
