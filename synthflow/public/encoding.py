"""The column encoding that all synthesizers share: fine bins for values, cells for dependence."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from synthflow.public.arrays import Columns, Floats, Ints, Stored

FEW_CUTS = 160
"""Up to here, comparing with all of them beats a search, whose every step is a surprise."""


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
        cuts, of_run = self._runs
        return of_run.take(cuts_reached(cuts, values))

    def counts(self, values: Floats) -> Ints:
        """The values in each cell. Sorting them is far faster than finding each one's cell."""
        cuts, of_run = self._runs
        in_runs = np.diff(np.searchsorted(np.sort(values), cuts), prepend=0, append=len(values))
        return np.bincount(of_run, in_runs, self.size).astype(np.int64)

    @cached_property
    def _runs(self) -> tuple[Floats, Ints]:
        """Where the cell changes, and the cell before, between and after those places."""
        # NaN sorts after infinity, which gives gaps the last place.
        cuts, changes = np.append(self.edges[1:-1], np.inf), np.flatnonzero(np.diff(self.of_bin))
        return cuts[changes], self.of_bin[np.append(changes, -1)]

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
        order, groups, shares = in_strata(codes, rng)
        values = np.empty(len(codes))
        values[order] = self._quantiles(before[groups] + shares * self.cell_mass[groups])
        return values

    def evened(self, values: Floats, rng: np.random.Generator) -> Floats:
        """Numbers in the same order, spread evenly over the whole distribution."""
        evened = np.empty(len(values))
        positions = (np.arange(len(values)) + rng.random()) / len(values)
        evened[np.argsort(values)] = self._quantiles(positions)
        return evened

    def _quantiles(self, position: Floats) -> Floats:
        """With the bins in the order of their cells. Rising positions are found far faster."""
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
    if len(axes) == 1:
        return axes[0].counts(columns[axes[0].column]).astype(float)
    return cross_table(axes, [cells.codes(columns[cells.column]) for cells in axes]).astype(float)


def cross_table(axes: Sequence[Cells], codes: Sequence[Ints]) -> Ints:
    shape = [cells.size for cells in axes]
    return np.bincount(joint_codes(shape, codes), minlength=math.prod(shape)).reshape(shape)


def joint_codes(shape: Sequence[int], codes: Sequence[Ints]) -> Ints:
    """Each row's place in a flattened table of this shape, in as few bytes as will do."""
    joint = codes[0].astype(np.min_scalar_type(math.prod(shape)))
    for size, more in zip(shape[1:], codes[1:], strict=True):
        joint *= size
        joint += more.astype(joint.dtype, copy=False)
    return joint


def cuts_reached(cuts: Floats, values: Floats) -> Ints:
    """How many of the rising cuts are at most each value. NaN is beyond them all."""
    if len(cuts) > FEW_CUTS:
        return np.searchsorted(cuts, values, side="right")
    reached, doubles = np.full(len(values), len(cuts), np.uint8), np.asarray(values, float)
    for cut in cuts:
        reached -= (doubles < cut).view(np.uint8)
    return reached


def in_strata(groups: Ints, rng: np.random.Generator) -> tuple[Ints, Ints, Floats]:
    """The rows by group and else at random; their groups; and a uniform number for each.

    The numbers rise evenly within a group, which removes most sampling noise. The order must be
    fresh for every column, or the columns would be correlated through it.
    """
    sizes = np.bincount(groups)
    order = rising(groups + rng.random(len(groups)) / 2)
    first = np.cumsum(sizes) - sizes - rng.random(len(sizes))
    shares = (np.arange(len(groups)) - first.repeat(sizes)) / sizes.repeat(sizes)
    return order, np.arange(len(sizes)).repeat(sizes), shares


def rising(values: Floats) -> Ints:
    """As `argsort`, in a third of the time, but blind to differences of about 10⁻¹² of the range.

    Each number is rounded to make room for its place, which a plain sort then carries along.
    """
    low, high, bits = values.min(initial=0), values.max(initial=0), len(values).bit_length()
    keys = ((values - low) / (high - low or 1) * 2.0 ** (62 - bits)).astype(np.int64)
    keys <<= bits
    keys |= np.arange(len(values))
    keys.sort()
    return keys & (2**bits - 1)
