"""The typed table, and the fixed rule that repairs it."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from synthflow.confidential.data.cells import Flaw, TypedCells, patient_numbers, read_cells
from synthflow.confidential.data.raw import RawTable
from synthflow.public.arrays import Columns, Ints, Mask
from synthflow.public.schema import Schema
from synthflow.public.text import fold_name


@dataclass(frozen=True, repr=False)
class Table:
    """Real rows. It has no repr, so that none can slip into a log."""

    schema: Schema
    cells: dict[str, TypedCells]
    patients: Ints
    """Whose row each is; -1 where the id is missing. Under `unit: row`, the row's own number."""

    @classmethod
    def typed(cls, raw: RawTable, schema: Schema) -> Self:
        with ThreadPoolExecutor() as threads:  # Arrow works outside the interpreter lock
            reading = {
                name: threads.submit(read_cells, raw.columns[name], column, raw.decimal_mark)
                for name, column in schema.modelled.items()
            }
        cells = {name: future.result() for name, future in reading.items()}
        if schema.patient is None:
            return cls(schema, cells, np.arange(len(raw)))
        by_name = {fold_name(name): column for name, column in raw.columns.items()}
        return cls(schema, cells, patient_numbers(by_name[fold_name(schema.patient)]))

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
