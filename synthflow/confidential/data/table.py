"""The typed table, and the fixed rule that repairs it."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa

from synthflow.confidential.data.cells import Flaw, TypedCells, patient_numbers, read_cells
from synthflow.confidential.data.raw import RawTable
from synthflow.public.arrays import Columns, Ints, Mask
from synthflow.public.ruling import Ruling
from synthflow.public.schema import Schema


@dataclass(frozen=True, repr=False)
class Table:
    """Real rows. It has no repr, so that none can slip into a log."""

    schema: Schema
    cells: dict[str, TypedCells]
    patients: Ints
    """Whose row each is; -1 where the id is missing. Under `unit: row`, the row's own number."""

    @classmethod
    def typed(cls, raw: RawTable, schema: Schema) -> Self:
        # Arrow works outside the interpreter lock.
        with ThreadPoolExecutor(pa.cpu_count()) as threads:
            patients = threads.submit(_patients, raw, schema)
            reading = {
                name: threads.submit(read_cells, raw.columns[name], column, raw.decimal_mark)
                for name, column in schema.modelled.items()
            }
        cells = {name: future.result() for name, future in reading.items()}
        return cls(schema, cells, patients.result()).mended()

    @classmethod
    def empty(cls, schema: Schema) -> Self:
        cells = {name: TypedCells(np.empty(0), np.empty(0, np.int8)) for name in schema.modelled}
        return cls(schema, cells, np.empty(0, int))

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
                usable &= self.cells[name].flaws < Flaw.UNREADABLE
        return usable

    def where(self, keep: Mask) -> Self:
        if keep.all():
            return self
        rows = np.flatnonzero(keep)
        cells = {name: cells.take(rows) for name, cells in self.cells.items()}
        return replace(self, cells=cells, patients=self.patients[rows])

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


def _patients(raw: RawTable, schema: Schema) -> Ints:
    if schema.patient is None:
        return np.arange(len(raw))
    return patient_numbers(raw.column(schema.patient))
