"""Choosing among candidates by chi-squared against the noisy scorecard, at no further cost."""

import itertools
from collections.abc import Iterable, Sequence

import numpy as np

from synthflow.public.arrays import Columns, Floats
from synthflow.public.encoding import Cells, count_rows
from synthflow.public.guarantee import Record
from synthflow.public.scorecard import Axis, Scorecard

LEAST_EXPECTED = 5
LEAST_PAIRS = 3
COMPARED_ROWS = 20_000


class Standing(Record):
    """How one candidate of a release did."""

    synthesizer: str
    settings: dict[str, object]
    chi2: float
    """Against the noisy scorecard. Noise can make it negative."""
    selected: bool


def contested_pairs(axes: Sequence[Axis], tables: Sequence[Columns]) -> list[tuple[Cells, ...]]:
    """The pairs of columns whose dependence the candidates most disagree on; none if there is one.

    Judged by single columns alone, a candidate that ignores all dependence would win.
    """
    if len(tables) == 1:
        return []
    heads = [{name: values[:COMPARED_ROWS] for name, values in t.items()} for t in tables]

    def disagreement(pair: tuple[Cells, ...]) -> float:
        shares = np.array([count_rows(pair, table) for table in heads])
        shares /= shares.sum(axis=(1, 2), keepdims=True)
        dependence = shares - shares.sum(axis=1, keepdims=True) * shares.sum(axis=2, keepdims=True)
        return float(dependence.var(axis=0).sum())

    pairs: Iterable[tuple[Cells, ...]] = itertools.combinations([a.cells for a in axes], 2)
    return sorted(pairs, key=disagreement, reverse=True)[: max(LEAST_PAIRS, len(axes) // 2)]


def chi_squared(scorecard: Scorecard, tables: Sequence[Columns]) -> Floats:
    """One figure for each candidate's table. The noise's own share is taken off each cell."""
    partitions = [*((axis.cells,) for axis in scorecard.axes), *scorecard.pairs]
    noisy = np.concatenate([each.ravel() for each in (*scorecard.counts, *scorecard.pair_counts)])
    expected = np.array(
        [
            np.concatenate([count_rows(each, table).ravel() for each in partitions])
            for table in tables
        ]
    )
    noise = scorecard.sigma**2
    variances = expected.mean(axis=0).clip(LEAST_EXPECTED) + noise
    return (((noisy - expected) ** 2 - noise) / variances).sum(axis=1)
