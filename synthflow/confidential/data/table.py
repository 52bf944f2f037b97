"""The typed table, and the fixed rule that repairs it."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa

from synthflow.confidential.data.cells import Flaw, TypedCells, read_cells
from synthflow.confidential.data.ids import patient_numbers
from synthflow.confidential.data.raw import RawTable
from synthflow.public.arrays import Columns, Ints, Mask
from synthflow.public.ruling import Ruling
from synthflow.public.schema import NumericColumn, Schema, ValueColumn

LARGEST_SINGLE = 2**24
"""Single precision holds every whole number up to here."""


@dataclass(frozen=True, repr=False)
class Table:
    """Real rows. It has no repr, so that none can slip into a log."""

    schema: Schema
    cells: dict[str, TypedCells]
    patients: Ints
    """Whose row each is; -1 where the id is missing. Under `unit: row`, the row's own number."""

    @classmethod
    def typed(cls, raw: RawTable, schema: Schema, packed: bool = False) -> Self:
        """`packed` saves memory, but arithmetic on the values must first make them doubles."""
        cells = _room_for(len(raw), schema, packed)

        def fill(name: str, column: ValueColumn) -> TypedCells:
            read = read_cells(raw.columns[name], column, raw.decimal_mark)
            cells[name].values[:], cells[name].flaws[:] = read.values, read.flaws
            return replace(cells[name], spellings=read.spellings)

        # Arrow works outside the interpreter lock.
        with ThreadPoolExecutor(pa.cpu_count()) as threads:
            patients = threads.submit(_patients, raw, schema)
            filled = threads.map(fill, schema.modelled, schema.modelled.values())
        return cls(schema, dict(zip(cells, filled, strict=True)), patients.result()).mended()

    @classmethod
    def empty(cls, schema: Schema) -> Self:
        return cls(schema, _room_for(0, schema), np.empty(0, int))

    def __len__(self) -> int:
        return len(self.patients)

    @property
    def columns(self) -> Columns:
        return {name: cells.values for name, cells in self.cells.items()}

    @cached_property
    def usable(self) -> Mask:
        """The repair: an invalid cell is a gap where gaps are allowed, and else loses its row."""
        usable = self.patients >= 0
        for name, column in self.schema.modelled.items():
            if not column.nullable:
                usable &= self.cells[name].flaws < Flaw.UNREADABLE.value
        return usable

    def where(self, keep: Mask) -> Self:
        return self if keep.all() else self.take(np.flatnonzero(keep))

    def take(self, rows: Ints | slice) -> Self:
        cells = {name: cells.take(rows) for name, cells in self.cells.items()}
        return replace(self, cells=cells, patients=self.patients[rows])

    def followed_by(self, others: Sequence[Self]) -> Self:
        """With the rows of further parts of the same table, and with doubles for all values."""
        parts = [self, *others]
        cells = {name: TypedCells.joined([p.cells[name] for p in parts]) for name in self.cells}
        return replace(self, cells=cells, patients=np.concatenate([p.patients for p in parts]))

    def within(self, schema: Schema) -> Self:
        """The same rows under a completed schema: only its columns, labels and bounds."""
        cells = {
            name: self.cells[name].within(column)
            if self.schema.modelled[name].is_open
            else self.cells[name]
            for name, column in schema.modelled.items()
        }
        return replace(self, schema=schema, cells=cells)

    def freed(self) -> Self:
        """The same rows in the free columns, which no rule binds."""
        ruling = Ruling(self.schema)
        free = ruling.freed(self.columns)
        cells = {name: replace(cells, values=free[name]) for name, cells in self.cells.items()}
        return replace(self, schema=ruling.free_schema, cells=cells)

    def mended(self) -> Self:
        mended = Ruling(self.schema).mended(self.columns)
        cells = {
            name: cells.moved_to(mended[name], Flaw.AGAINST_RULE)
            for name, cells in self.cells.items()
            if mended[name] is not cells.values
        }
        return replace(self, cells=self.cells | cells)


def _room_for(rows: int, schema: Schema, packed: bool = False) -> dict[str, TypedCells]:
    """In a few large blocks, which the system hands out far faster than many small ones."""
    is_single = {name: packed and _fits_single(c) for name, c in schema.modelled.items()}
    singles = iter(np.empty((sum(is_single.values()), rows), np.float32))
    doubles = iter(np.empty((len(is_single) - sum(is_single.values()), rows)))
    flaws = iter(np.empty((len(is_single), rows), np.int8))
    return {
        name: TypedCells(next(singles if single else doubles), next(flaws))
        for name, single in is_single.items()
    }


def _fits_single(column: ValueColumn) -> bool:
    """The schema alone decides whether single precision holds all its values exactly."""
    if isinstance(column, NumericColumn):
        return column.places == 0 and max(-column.min, column.max) <= LARGEST_SINGLE
    return not column.is_open


def _patients(raw: RawTable, schema: Schema) -> Ints:
    if schema.patient is None:
        return np.arange(len(raw))
    return patient_numbers(raw.column(schema.patient))
