"""Choosing among candidates by chi-squared against the noisy scorecard, at no further cost."""

import itertools
from collections.abc import Sequence

import numpy as np

from synthflow.public.arrays import Columns, Floats
from synthflow.public.encoding import count_rows, cross_table
from synthflow.public.guarantee import Record
from synthflow.public.scorecard import Axis, Counts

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


def head(table: Columns) -> Columns:
    """Enough of a synthetic table to tell what is worth measuring."""
    return {name: values[:COMPARED_ROWS] for name, values in table.items()}


def contested_pairs(axes: Sequence[Axis], tables: Sequence[Columns]) -> list[tuple[int, int]]:
    """The places of the columns whose dependence the candidates most disagree on.

    Judged by single columns alone, a candidate that ignores all dependence would win.
    """
    codes = [
        [axis.cells.codes(head(table)[axis.cells.column]) for axis in axes] for table in tables
    ]

    def disagreement(pair: tuple[int, int]) -> float:
        cells = [axes[place].cells for place in pair]
        counts = np.array([cross_table(cells, [each[i] for i in pair]) for each in codes])
        shares = counts / counts.sum(axis=(1, 2), keepdims=True)
        dependence = shares - shares.sum(axis=1, keepdims=True) * shares.sum(axis=2, keepdims=True)
        return float(dependence.var(axis=0).sum())

    pairs = itertools.combinations(range(len(axes)), 2)
    return sorted(pairs, key=disagreement, reverse=True)[: max(LEAST_PAIRS, len(axes) // 2)]


def chi_squared(counts: Counts, tables: Sequence[Columns], weight: float = 1) -> Floats:
    """One figure for each candidate's table, each of whose rows stands for `weight` real ones.

    The noise's own share is taken off each cell.
    """
    noisy = np.concatenate([each.ravel() for each in (*counts.columns, *counts.pairs)])
    expected = weight * np.array([expected_counts(counts, table) for table in tables])
    excess = (noisy - expected) ** 2 - counts.sigma**2
    return (excess / variances(expected.mean(axis=0), counts.sigma)).sum(axis=1)


def expected_counts(counts: Counts, table: Columns) -> Floats:
    """A synthetic table's rows in all cells of the scorecard, end to end."""
    partitions = [*((axis,) for axis in counts.axes), *counts.pair_axes]
    return np.concatenate(
        [count_rows([axis.cells for axis in axes], table).ravel() for axes in partitions]
    )


def variances(expected: Floats, sigma: float) -> Floats:
    return expected.clip(LEAST_EXPECTED) + sigma**2
