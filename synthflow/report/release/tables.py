"""Noisy real counts beside synthetic ones, of columns and of pairs."""

import math

import numpy as np

from synthflow.public.arrays import Columns, Floats
from synthflow.public.encoding import count_rows
from synthflow.public.estimates import BAND_SIGMAS, Graded, graded, length
from synthflow.public.guarantee import Record
from synthflow.public.scorecard import Axis, Counts
from synthflow.public.selection import chi_squared, expected_counts, variances

TOLERANCE = 5
"""Of a distance, in percent of the rows."""


class Compared(Record):
    """A table of one column or of two. Its cells are listed row by row."""

    columns: tuple[str, ...]
    captions: tuple[tuple[str, ...], ...]
    real: tuple[int, ...]
    synthetic: tuple[int, ...]
    distance: Graded
    """The root of the summed squared errors, in percent of the rows. No cell is further off."""


class ChiSquared(Record):
    value: float | None
    """None where noise alone could explain it."""
    noise_limit: float
    """What a table with exactly the real counts stays under, 39 times in 40."""
    cells: int


class Tables(Record):
    band: int
    """Each true count lies this close to its noisy one, 19 times in 20."""
    columns: tuple[Compared, ...]
    typical_distance: Graded
    """The root mean square over the columns."""
    pairs: tuple[Compared, ...]
    chi2: ChiSquared


def compare_tables(counts: Counts, synthetic: Columns, rows: int) -> Tables:
    def distance(errors: Floats, tables: int = 1) -> Graded:
        return graded(length(errors, counts.sigma).scaled(100 / rows / tables**0.5), TOLERANCE)

    def compared(real: Floats, *axes: Axis) -> Compared:
        expected = count_rows([axis.cells for axis in axes], synthetic)
        return Compared(
            columns=tuple(axis.cells.column for axis in axes),
            captions=tuple(axis.captions for axis in axes),
            real=tuple(map(round, real.ravel())),
            synthetic=tuple(map(round, expected.ravel())),
            distance=distance(real - expected),
        )

    columns = tuple(map(compared, counts.columns, counts.axes))
    errors = np.concatenate([np.subtract(each.real, each.synthetic) for each in columns])
    pairs = zip(counts.pairs, counts.pair_axes, strict=True)
    return Tables(
        band=math.ceil(BAND_SIGMAS * counts.sigma),
        columns=columns,
        typical_distance=distance(errors, len(columns)),
        pairs=tuple(compared(real, *axes) for real, axes in pairs),
        chi2=_chi_squared(counts, synthetic),
    )


def _chi_squared(counts: Counts, synthetic: Columns) -> ChiSquared:
    weights = counts.sigma**2 / variances(expected_counts(counts, synthetic), counts.sigma)
    # Noise adds a weighted sum of squared normals, whose cube root is nearly normal.
    spread = 2 / 9 * np.sum(weights**2) / weights.sum() ** 2
    limit = weights.sum() * ((1 - spread + BAND_SIGMAS * spread**0.5) ** 3 - 1)
    [value] = chi_squared(counts, [synthetic])
    return ChiSquared(value=value if value > limit else None, noise_limit=limit, cells=len(weights))
