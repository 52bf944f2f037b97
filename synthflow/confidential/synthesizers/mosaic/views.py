"""Coarser views of numeric columns: a weak trend shows above the noise only in few cells."""

from collections.abc import Sequence

import numpy as np

from synthflow.confidential.synthesizers.columns import Histogram
from synthflow.confidential.synthesizers.columns.histogram import even_groups
from synthflow.public.arrays import Ints
from synthflow.public.encoding import Marginal

COARSER_SIZES = (3, 6, 12)


def coarser_views(
    histograms: Sequence[Histogram], marginals: Sequence[Marginal]
) -> tuple[tuple[int, Ints], ...]:
    return tuple(
        (number, _coarser(marginal, size))
        for number, (histogram, marginal) in enumerate(zip(histograms, marginals, strict=True))
        for size in COARSER_SIZES
        if histogram.is_numeric and marginal.cells.size > 1.5 * size
    )


def _coarser(marginal: Marginal, size: int) -> Ints:
    """Neighbouring cells in groups of even mass. Gaps, in the last cell, stay apart."""
    has_gaps = bool(marginal.mass[-1])
    groups = even_groups(marginal.cell_mass[: marginal.cells.size - has_gaps], size)
    return np.unique([*groups, *[size] * has_gaps], return_inverse=True)[1]
