"""What the mixture is held to besides its cells: coarser views of numbers, and their scores."""

from collections.abc import Sequence

import numpy as np

from synthflow.confidential.synthesizers.columns import Histogram
from synthflow.confidential.synthesizers.columns.histogram import even_groups
from synthflow.confidential.synthesizers.mosaic.descent import Evidence
from synthflow.confidential.synthesizers.mosaic.moments import Moment
from synthflow.public.arrays import Floats, Ints
from synthflow.public.embedding import Embedding
from synthflow.public.encoding import Marginal
from synthflow.public.matrices import as_correlation
from synthflow.public.pairs import PairLayout

COARSER_SIZES = (3, 6, 12)
CORRELATION_DOUBT = 0.015
"""How far the correlation between cells may be from the one between values."""


def coarser_views(
    histograms: Sequence[Histogram], marginals: Sequence[Marginal]
) -> tuple[tuple[int, Ints], ...]:
    """A weak trend shows above the noise only in a table of few cells."""
    return tuple(
        (number, _coarser(marginal, size))
        for number, (histogram, marginal) in enumerate(zip(histograms, marginals, strict=True))
        for size in COARSER_SIZES
        if histogram.is_numeric and marginal.cells.size > 1.5 * size
    )


def first_evidence(
    layout: PairLayout, marginals: Sequence[Marginal], products: Moment | None
) -> Evidence:
    """The views' cells as features, followed by the scores whose correlations are measured."""
    if products is None:
        return Evidence(layout.spread)
    scores = np.concatenate([_cell_scores(each, products.embedding) for each in marginals])
    evidence = Evidence(np.hstack([layout.spread, scores]))
    spread = np.sqrt(np.concatenate([each.cell_mass for each in marginals]) @ scores**2)
    wanted = as_correlation(products.in_columns(products.sigma)) * np.outer(spread, spread)
    precision = np.triu(np.ones_like(wanted), 1) / (products.sigma**2 + CORRELATION_DOUBT**2)
    last = slice(layout.spread.shape[1], None)
    evidence.add(last, last, wanted, precision)
    return evidence


def _coarser(marginal: Marginal, size: int) -> Ints:
    """Neighbouring cells in groups of even mass. Gaps, in the last cell, stay apart."""
    has_gaps = bool(marginal.mass[-1])
    groups = even_groups(marginal.cell_mass[: marginal.cells.size - has_gaps], size)
    return np.unique([*groups, *[size] * has_gaps], return_inverse=True)[1]


def _cell_scores(marginal: Marginal, embedding: Embedding) -> Floats:
    """(cells, embedded columns): the mean score of the rows in each cell, centred."""
    scores = np.zeros((marginal.cells.size, len(embedding.columns)))
    if marginal.column in embedding.columns:
        j = embedding.columns.index(marginal.column)
        of_bin = (marginal.centres - embedding.centre[j]) / embedding.scale[j]
        of_bin = np.append(embedding.within_reach(of_bin), 0)
        totals = np.bincount(
            marginal.cells.of_bin, (of_bin - of_bin @ marginal.mass) * marginal.mass
        )
        scores[:, j] = totals / marginal.cell_mass
    return scores
