"""The column encoding that all synthesizers share: fine bins for values, cells for dependence."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from synthflow.public.arrays import Columns, Floats, Ints, Stored


@dataclass(frozen=True, eq=False)
class Cells:
    """A partition of one column: every value, and the gap, falls in exactly one cell."""

    column: str
    edges: Stored
    """(bins + 1,) rising. A label's bin reaches half a step to each side of its code."""
    of_bin: Stored
    """(bins + 1,) the cell of each bin, and last the cell of a gap."""

    def __post_init__(self) -> None:
        # A search among unsorted edges starts where the last row's ended, and so ties rows.
        if not np.all(np.diff(self.edges) >= 0):
            raise ValueError("edges must rise")
        if self.of_bin.shape != self.edges.shape or self.of_bin.min() < 0:
            raise ValueError("of_bin must name a cell for each bin, and for the gap")

    @classmethod
    def per_bin(cls, column: str, edges: Floats) -> Self:
        """A cell for each bin, and a last one for gaps."""
        return cls(column, edges, np.arange(len(edges)))

    @cached_property
    def size(self) -> int:
        return int(self.of_bin.max()) + 1

    def codes(self, values: Floats) -> Ints:
        # NaN sorts after infinity, which gives gaps the last place.
        cuts = np.append(self.edges[1:-1], np.inf)
        return self.of_bin[np.searchsorted(cuts, values, side="right")]

    def merged(self, groups: Ints) -> Self:
        """A coarser partition, given the group of each cell."""
        return type(self)(self.column, self.edges, groups[self.of_bin])


@dataclass(frozen=True, eq=False)
class Marginal:
    """One column's estimated distribution. It turns cells back into values."""

    cells: Cells
    mass: Stored
    """(bins + 1,) the probability of each bin and of a gap. Every cell has some."""

    @property
    def column(self) -> str:
        return self.cells.column

    @cached_property
    def cell_mass(self) -> Floats:
        return np.bincount(self.cells.of_bin, self.mass).astype(float)

    @cached_property
    def centres(self) -> Floats:
        return (self.cells.edges[1:] + self.cells.edges[:-1]) / 2

    def values(self, codes: Ints, rng: np.random.Generator) -> Floats:
        """A value for each row from within its cell, spread evenly over the cell's mass."""
        before = np.cumsum(self.cell_mass) - self.cell_mass
        return self._quantiles(before[codes] + stratified(codes, rng) * self.cell_mass[codes])

    def evened(self, values: Floats, rng: np.random.Generator) -> Floats:
        """Numbers in the same order, spread evenly over the whole distribution."""
        evened = np.empty(len(values))
        positions = (np.arange(len(values)) + rng.random()) / len(values)
        evened[np.argsort(values)] = self._quantiles(positions)
        return evened

    def _quantiles(self, position: Floats) -> Floats:
        """With the bins in the order of their cells."""
        bins = np.argsort(self.cells.of_bin, kind="stable")
        bins = bins[self.mass[bins] > 0]
        ends = np.cumsum(self.mass[bins])
        place = np.searchsorted(ends[:-1], position, side="right")
        chosen = bins[place]
        within = 1 - (ends[place] - position) / self.mass[chosen]
        edges = np.append(self.cells.edges, np.nan)
        return edges[chosen] + within.clip(1e-9, 1 - 1e-9) * np.diff(edges)[chosen]


def count_rows(axes: Sequence[Cells], columns: Columns) -> Floats:
    """The rows in each cell of a table that has an axis for each partition."""
    return cross_table(axes, [cells.codes(columns[cells.column]) for cells in axes]).astype(float)


def cross_table(axes: Sequence[Cells], codes: Sequence[Ints]) -> Ints:
    flat = codes[0].astype(np.intp)
    for cells, more in zip(axes[1:], codes[1:], strict=True):
        flat *= cells.size
        flat += more
    shape = [cells.size for cells in axes]
    return np.bincount(flat, minlength=math.prod(shape)).reshape(shape)


def stratified(groups: Ints, rng: np.random.Generator) -> Floats:
    """A uniform number for each row, evenly spaced within each group and in random order.

    Even spacing removes most sampling noise. The order must be fresh for every column, or the
    columns would be correlated through it.
    """
    sizes = np.bincount(groups)
    order = np.argsort(groups + rng.random(len(groups)) / 2)
    ranks = np.empty(len(groups))
    ranks[order] = np.arange(len(groups)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return (ranks + rng.random(len(sizes))[groups]) / sizes[groups]
