"""The statistics of a whole table, as sums over its partitions.

They are sums of whole numbers, so they are the same however the rows are partitioned.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from weakref import WeakKeyDictionary

import numpy as np

from synthflow.confidential.data.table import Table
from synthflow.confidential.partitions.partition import Partition
from synthflow.confidential.partitions.partitioned import Partitioned, added
from synthflow.confidential.statistics import tallies
from synthflow.confidential.statistics.pairs import pair_tables
from synthflow.confidential.statistics.statistic import Statistic
from synthflow.public.arrays import Columns, Floats, Ints
from synthflow.public.encoding import Cells
from synthflow.public.pairs import PairLayout

OfRows = Callable[[Columns], Statistic]


class Counter:
    """Counts a table's usable rows, and keeps what later questions will need again."""

    def __init__(self, table: Partitioned) -> None:
        self._with_invalid = table
        self.parts = table.where(table.marked(Partition.usable))
        """The usable rows, where they are."""
        self._pair_tables: WeakKeyDictionary[PairLayout, Ints] = WeakKeyDictionary()

    @cached_property
    def usable(self) -> Table:
        """The usable rows in one place, which training needs."""
        return self.parts.gathered()

    def codes(self, cells: Cells) -> Ints:
        return cells.codes(self.usable.cells[cells.column].values)

    def rows(self) -> Statistic:
        """Rows that are usable, and rows that are not. Each row is one or the other."""
        usable = len(self.parts)
        return Statistic(np.array([usable, len(self._with_invalid) - usable]), 1)

    def patients(self) -> Statistic:
        patients = np.count_nonzero(np.bincount(self.parts.patients))
        return Statistic(np.array([patients]), 1, per_patient=True)

    def repairs(self) -> Statistic:
        """A cell is invalid or moved, never both, so a row adds at most 1 for each column."""
        by_column = self._with_invalid.total(tallies.repairs)
        return Statistic(by_column, math.sqrt(len(by_column)))

    def tables(self, tables: Sequence[Sequence[Cells]]) -> Statistic:
        """The tables end to end. A row adds 1 to one cell of each."""
        known = [table.ravel() for table in map(self._known_pair, tables) if table is not None]
        if len(known) < len(tables):
            known = [self.parts.total(partial(tallies.tables, tables))]
        return Statistic(np.concatenate(known), math.sqrt(len(tables)))

    def pair_errors(self, layout: PairLayout, expected: Floats) -> Statistic:
        """(views, views) summed absolute errors. A row changes one count of each table by 1."""
        if layout not in self._pair_tables:
            exact = self.parts.total(partial(pair_tables, layout.columns))
            # Sums of whole numbers, and so exact in floating point.
            self._pair_tables[layout] = (layout.spread.T @ exact @ layout.spread).astype(np.int64)
        errors: Ints = np.abs(self._pair_tables[layout] - np.rint(expected).astype(np.int64))
        return Statistic(layout.block_sums(errors), 1)

    def summed(self, statistic: OfRows, columns: Iterable[str]) -> Statistic:
        """A statistic to which each row adds on its own, and which reads only these columns."""
        return self.parts.total(partial(_summed, statistic, tuple(columns)))

    def _known_pair(self, axes: Sequence[Cells]) -> Ints | None:
        for layout, tables in self._pair_tables.items():
            if len(axes) == 2 and all(cells in layout.views for cells in axes):
                return tables[tuple(layout.spans[layout.views.index(cells)] for cells in axes)]
        return None


def _summed(statistic: OfRows, columns: Iterable[str], partition: Partition) -> Statistic:
    return added(map(statistic, partition.chunks(columns)))
