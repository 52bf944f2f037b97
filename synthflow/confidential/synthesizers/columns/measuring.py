"""Histogram passes over all columns, each splitting the bins that the last found heavy."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from synthflow.confidential.oracle import Noisy, Oracle
from synthflow.confidential.synthesizers.columns import bins, denoising
from synthflow.confidential.synthesizers.columns.histogram import Histogram
from synthflow.confidential.synthesizers.columns.tails import with_falling_tails
from synthflow.public.arrays import Floats
from synthflow.public.encoding import Cells, Marginal
from synthflow.public.schema import NumericColumn, ValueColumn

NUMERIC_PASSES = 3

_Passes = list[tuple[Floats, Floats]]


@dataclass(frozen=True)
class Estimates:
    histograms: tuple[Histogram, ...]
    """One for each modelled column, in the schema's order."""
    rows: float
    """The census's row count, sharpened by the histograms' totals."""
    sigma: float
    """The noise in one count of one pass."""
    bins: tuple[Cells, ...]
    """Each column's finest bins that were counted. Its histogram splits them further."""

    @property
    def signal(self) -> float:
        return self.rows / self.sigma

    def marginals(self, most_cells: int, most_labels: int = 64) -> tuple[Marginal, ...]:
        """A numeric column gets `most_cells` and one for gaps; a category `most_labels` and one."""
        return tuple(each.marginal(most_cells, most_labels) for each in self.histograms)


def measure_columns(oracle: Oracle, rho: float) -> Estimates:
    """Spend `rho` on one pass for each labelled column, and several for each numeric one."""
    columns = oracle.schema.modelled
    numeric = {name: c for name, c in columns.items() if isinstance(c, NumericColumn)}
    rho_each = rho / (len(columns) + (NUMERIC_PASSES - 1) * len(numeric))
    sigma = oracle.sigma(rho_each)
    passes: dict[str, _Passes] = {name: [] for name in columns}

    def measure(edges: dict[str, Floats]) -> None:
        tables = [[Cells.per_bin(name, each)] for name, each in edges.items()]
        for name, noisy in zip(edges, oracle.count(tables, rho_each * len(edges)), strict=True):
            passes[name].append((edges[name], noisy.values))

    def refined(name: str) -> Floats:
        edges, counts = passes[name][-1]
        return bins.refined_edges(edges, counts[:-1], sigma, numeric[name])

    measure({name: bins.first_edges(column) for name, column in columns.items()})
    for _ in range(NUMERIC_PASSES - 1 if numeric else 0):
        measure({name: refined(name) for name in numeric})
    rows = _row_count(oracle, [counts for each in passes.values() for _, counts in each], sigma)
    histograms = (_denoised(k, column, passes[k], sigma, rows) for k, column in columns.items())
    finest = tuple(Cells.per_bin(name, each[-1][0]) for name, each in passes.items())
    return Estimates(tuple(each.smoothed() for each in histograms), rows, sigma, finest)


def recounted_columns(
    oracle: Oracle, finest: Sequence[Cells], counts: Sequence[Noisy], earlier: Sequence[Marginal]
) -> Estimates:
    """From new counts in an earlier estimate's `bins`, histograms that fit its marginals."""
    sigma, columns = counts[0].sigma, oracle.schema.modelled
    rows = _row_count(oracle, [each.values for each in counts], sigma)
    histograms = (
        _denoised(name, columns[name], [(cells.edges, noisy.values)], sigma, rows).smoothed(
            marginal.cells.edges
        )
        for name, cells, noisy, marginal in zip(columns, finest, counts, earlier, strict=True)
    )
    return Estimates(tuple(histograms), rows, sigma, tuple(finest))


def _row_count(oracle: Oracle, tables: list[Floats], sigma: float) -> float:
    totals = [oracle.census.rows, *(table.sum() for table in tables)]
    variances = np.array([oracle.census.sigma**2, *(table.size * sigma**2 for table in tables)])
    return max(float(np.average(totals, weights=1 / variances)), 1)


def _denoised(
    name: str, column: ValueColumn, passes: _Passes, sigma: float, rows: float
) -> Histogram:
    edges = passes[-1][0]
    counts, variances = denoising.combine(passes, sigma)
    allowed = np.ones(len(counts), bool)
    allowed[-1] = column.nullable and counts[-1] > denoising.LIKELY_FILLED * variances[-1] ** 0.5
    if isinstance(column, NumericColumn):
        counts[:-1], variances[:-1] = with_falling_tails(edges, counts[:-1], variances[:-1])
        allowed[:-1] = counts[:-1] >= min(denoising.NEGLIGIBLE * sigma, counts[:-1].max())
    counts = denoising.plausible_counts(counts, variances, allowed, rows)
    histogram = Histogram(name, column, edges, counts, variances)
    return histogram.pinned(passes[-2][0]) if len(passes) > 1 else histogram
