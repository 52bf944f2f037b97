"""Counts of rows in public cells."""

import itertools
import math
from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np

from synthflow.confidential.data.cells import Flaw
from synthflow.confidential.data.table import Table
from synthflow.confidential.statistics.statistic import Statistic
from synthflow.public.arrays import Floats, Ints
from synthflow.public.encoding import Cells, cross_table
from synthflow.public.pairs import PairLayout


class Counter:
    """Counts a table's usable rows, and keeps what later questions will need again."""

    def __init__(self, table: Table) -> None:
        self._with_invalid = table
        self.usable = table.where(table.usable)
        self._codes: WeakKeyDictionary[Cells, Ints] = WeakKeyDictionary()
        self._pair_tables: WeakKeyDictionary[PairLayout, Ints] = WeakKeyDictionary()

    def codes(self, cells: Cells) -> Ints:
        if cells not in self._codes:
            codes = cells.codes(self.usable.cells[cells.column].values)
            self._codes[cells] = codes.astype(np.min_scalar_type(cells.size))
        return self._codes[cells]

    def rows(self) -> Statistic:
        """Rows that are usable, and rows that are not. Each row is one or the other."""
        usable = len(self.usable)
        return Statistic(np.array([usable, len(self._with_invalid) - usable]), 1)

    def patients(self) -> Statistic:
        patients = np.count_nonzero(np.bincount(self.usable.patients))
        return Statistic(np.array([patients]), 1, per_patient=True)

    def repairs(self) -> Statistic:
        """A cell is invalid or moved, never both, so a row adds at most 1 for each column."""
        flaws = [cells.flaws for cells in self._with_invalid.cells.values()]
        moved = [Flaw.CLAMPED, Flaw.AGAINST_RULE]
        counts = [[np.sum(each >= Flaw.UNREADABLE), np.isin(each, moved).sum()] for each in flaws]
        return Statistic(np.array(counts), math.sqrt(len(flaws)))

    def tables(self, tables: Sequence[Sequence[Cells]]) -> Statistic:
        """The tables end to end. A row adds 1 to one cell of each."""
        counts = [self._table(axes).ravel() for axes in tables]
        return Statistic(np.concatenate(counts), math.sqrt(len(tables)))

    def pair_errors(self, layout: PairLayout, expected: Floats) -> Statistic:
        """(views, views) summed absolute errors. A row changes one count of each table by 1."""
        if layout not in self._pair_tables:
            self._pair_tables[layout] = self._all_pair_tables(layout)
        errors: Ints = np.abs(self._pair_tables[layout] - np.rint(expected).astype(np.int64))
        return Statistic(layout.block_sums(errors), 1)

    def _all_pair_tables(self, layout: PairLayout) -> Ints:
        counts = np.zeros((len(layout.spread),) * 2)
        for i, j in itertools.combinations(range(len(layout.columns)), 2):
            axes = layout.columns[i], layout.columns[j]
            counts[layout.spans[i], layout.spans[j]] = self._table(axes)
        # Sums of whole numbers, and so exact in floating point.
        return (layout.spread.T @ (counts + counts.T) @ layout.spread).astype(np.int64)

    def _table(self, axes: Sequence[Cells]) -> Ints:
        return cross_table(axes, [self.codes(cells) for cells in axes])
