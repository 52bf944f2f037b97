"""One column's denoised counts, and the coarser views that models work on."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from synthflow.confidential.synthesizers.columns.bins import around_roundest, spikes, split
from synthflow.public.arrays import Floats, Ints
from synthflow.public.encoding import Cells, Marginal
from synthflow.public.schema import NumericColumn, ValueColumn

SMOOTHING_PARTS = 6
SHAPE_ERROR = 0.2
"""How wrong the guessed share of a bin's part may be."""
STEEPEST_SLOPE = 12.0
LEAST_WINDOW = 0.12
SLOPE_LIMIT = 2.5
RARE_LABEL = 4.0  # in standard deviations of the noise
SPREAD_WEIGHT = 0.25
"""How far cells follow the variance instead of the rows, which gives long tails their own."""


@dataclass(frozen=True, eq=False)
class Histogram:
    name: str
    column: ValueColumn
    edges: Floats
    counts: Floats
    """(bins + 1,) estimated rows in each bin, and last the gaps."""
    variances: Floats
    """(bins + 1,) how uncertain each count is."""

    @property
    def is_numeric(self) -> bool:
        return isinstance(self.column, NumericColumn)

    @property
    def is_whole(self) -> bool:
        return isinstance(self.column, NumericColumn) and self.column.places == 0

    @property
    def varies(self) -> bool:
        return bool(np.count_nonzero(self.counts[:-1]) > 1 and self.deviation > 0)

    @cached_property
    def centres(self) -> Floats:
        return (self.edges[1:] + self.edges[:-1]) / 2

    @cached_property
    def mean(self) -> float:
        return self._average(self.centres)

    @cached_property
    def deviation(self) -> float:
        return self._average((self.centres - self.mean) ** 2) ** 0.5

    def smoothed(self, edges: Floats | None = None) -> Self:
        """Finer bins that slope as their neighbours do: a flat bin would inflate a falling tail.

        Their `edges`, if given, include this histogram's own.
        """
        if not isinstance(self.column, NumericColumn):
            return self
        counts, widths = self.counts[:-1], np.diff(self.edges)
        if edges is None:
            sloping = (counts > 0) & ~spikes(self.edges, counts)
            edges = split(self.edges, np.where(sloping, SMOOTHING_PARTS, 1), self.column)
        parents = np.searchsorted(self.edges, edges[:-1], side="right") - 1
        offsets = ((edges[1:] + edges[:-1]) / 2 - self.centres[parents]) / widths[parents]
        shares = np.diff(edges) / widths[parents] * np.exp(self._slopes()[parents] * offsets)
        shares /= np.bincount(parents, shares)[parents]
        parts = counts[parents] * shares
        variances = self.variances[parents] * shares + (SHAPE_ERROR * parts) ** 2 * (1 - shares)
        return replace(
            self,
            edges=edges,
            counts=np.append(parts, self.counts[-1]),
            variances=np.append(variances, self.variances[-1]),
        )

    def pinned(self, earlier_edges: Floats) -> Self:
        """A column whose rows all stayed in one bin when it was split is taken for a constant."""
        filled = np.flatnonzero(self.counts[:-1])
        if len(filled) != 1 or not isinstance(self.column, NumericColumn):
            return self
        low, high = self.edges[filled[0] : filled[0] + 2].tolist()
        if low in earlier_edges and high in earlier_edges:
            return self
        atom = around_roundest(low, high, self.column)
        edges = np.union1d(self.edges, atom)
        parents = np.searchsorted(self.edges, edges, side="right").clip(1) - 1
        counts = np.where(edges == atom[0], self.counts[filled[0]], 0)
        counts[-1] = self.counts[-1]
        return replace(self, edges=edges, counts=counts, variances=self.variances[parents])

    def marginal(self, most_cells: int, most_labels: int) -> Marginal:
        """Group the bins into cells: numbers by rank, and rare labels into one."""
        groups = self._ranges(most_cells) if self.is_numeric else self._pooled(most_labels)
        filled = np.unique(groups[self.counts > 0])
        # A group without rows joins the one below it, so that no cell is empty.
        of_bin = (np.searchsorted(filled, groups, side="right") - 1).clip(0)
        return Marginal(Cells(self.name, self.edges, of_bin), self.counts / self.counts.sum())

    def _average(self, values: Floats) -> float:
        return float(values @ self.counts[:-1] / (self.counts[:-1].sum() or 1))

    def _slopes(self) -> Floats:
        """The change in log density across each bin, so that it meets its denser neighbour.

        That one may be a point mass, so the slope to the other neighbour sets a limit.
        """
        left = _rise_from_below(self.edges, self.counts[:-1])
        right = -_rise_from_below(-self.edges[::-1], self.counts[-2::-1])[::-1]
        to_denser = np.abs(np.where(left < 0, left, right)).clip(max=STEEPEST_SLOPE)
        limit = np.minimum(SLOPE_LIMIT * np.minimum(np.abs(left), np.abs(right)), STEEPEST_SLOPE)
        direction = np.sign(left) * (np.sign(left) == np.sign(right))
        return direction * np.minimum(2 * np.sinh(to_denser / 2), limit)

    def _ranges(self, cells: int) -> Ints:
        spread = self.counts[:-1] * ((self.centres - self.mean) / (self.deviation or 1)) ** 2
        weights = (1 - SPREAD_WEIGHT) * self.counts[:-1] + SPREAD_WEIGHT * spread
        return np.append(even_groups(weights, cells), cells)

    def _pooled(self, labels: int) -> Ints:
        ranks = np.argsort(np.argsort(-self.counts))
        is_rare = (self.counts < RARE_LABEL * np.sqrt(self.variances)) | (ranks >= labels)
        return np.where(is_rare, -1, np.arange(len(ranks)))


def _rise_from_below(edges: Floats, counts: Floats) -> Floats:
    """The slope of the log density from just below each bin, times the bin's width."""
    widths = np.diff(edges)
    # One narrow neighbour would be too noisy a witness for a wide bin.
    windows = np.maximum(widths[:-1], widths[1:] * LEAST_WINDOW)
    below = np.append(0, np.cumsum(counts))
    inside = below[1:-1] - np.interp(edges[1:-1] - windows, edges, below)
    rises = np.log(counts[1:].clip(1e-9) / widths[1:]) - np.log(inside.clip(1e-9) / windows)
    return np.append(0, rises * 2 * widths[1:] / (widths[1:] + windows))


def even_groups(weights: Floats, groups: int) -> Ints:
    """Neighbours grouped to about equal weight. A heavy one fills one group, and no more."""
    weights = weights + 1e-12
    for _ in range(min(groups, int(np.sum(weights > 1e-12)) - 1)):
        weights = np.minimum(weights, weights.sum() / groups)
    middles = (np.cumsum(weights) - weights / 2) / weights.sum()
    return np.minimum(middles * groups, groups - 1).astype(int)
