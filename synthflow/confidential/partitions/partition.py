"""One part of a table: few enough rows for one thread."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from synthflow.confidential.data.cells import TypedCells
from synthflow.confidential.data.limits import rows_at_once
from synthflow.confidential.data.table import Table
from synthflow.public.arrays import Columns, Floats, Ints, Mask
from synthflow.public.schema import Schema

CHUNK_ROWS = 2**14
"""Few enough to stay in the processor's cache through many steps of arithmetic."""


@dataclass(frozen=True, repr=False)
class Partition:
    """Some rows of a table. Leaving rows out copies no cell."""

    table: Table
    rows: Ints | None = None
    """None for all of them."""

    @classmethod
    def cut_from(cls, table: Table) -> list[Self]:
        """At least one, so that even a table without rows has answers."""
        step = rows_at_once(len(table.cells))
        starts = range(0, max(len(table), 1), step)
        return [cls(table.take(slice(start, start + step))) for start in starts]

    def __len__(self) -> int:
        return len(self.table if self.rows is None else self.rows)

    def __sizeof__(self) -> int:
        """Dask asks, and moves work to a large input rather than the input to the work."""
        return sum(cells.values.nbytes for cells in self.table.cells.values())

    def usable(self) -> Mask:
        return self.table.usable[self._index()]

    def cells(self, name: str) -> TypedCells:
        return self.table.cells[name].take(self._index())

    def values(self, name: str) -> Floats:
        return self.table.cells[name].values[self._index()]

    def chunks(self, names: Iterable[str]) -> Iterator[Columns]:
        """These columns as doubles, a few rows at a time, and at least once."""
        columns = {name: self.table.cells[name].values for name in names}
        for start in range(0, max(len(self), 1), CHUNK_ROWS):
            rows = self._index(slice(start, start + CHUNK_ROWS))
            yield {name: np.asarray(values[rows], float) for name, values in columns.items()}

    def as_table(self) -> Table:
        return self.table.take(self._index())

    def where(self, keep: Mask) -> Self:
        if keep.all():
            return self
        return replace(self, rows=np.flatnonzero(keep) if self.rows is None else self.rows[keep])

    def within(self, schema: Schema) -> Self:
        return replace(self, table=self.table.within(schema))

    def freed(self) -> Self:
        return replace(self, table=self.table.freed())

    def _index(self, span: slice = slice(None)) -> Ints | slice:
        return span if self.rows is None else self.rows[span]
