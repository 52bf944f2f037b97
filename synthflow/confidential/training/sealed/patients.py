"""Real rows as tensors, grouped by patient."""

from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np
import torch
from torch import Tensor

from synthflow.confidential.data.table import Table
from synthflow.confidential.mechanisms.dealing import deal
from synthflow.confidential.statistics.counts import Counter
from synthflow.confidential.training.rows import Rows
from synthflow.public.arrays import Floats, Ints
from synthflow.public.encoding import Cells


class Patients:
    """A table's usable rows. Patients are numbered from 0 in the order of their first rows."""

    def __init__(self, table: Table, codes: Ints, values: Floats, device: torch.device) -> None:
        """`codes` and `values` have a row for each of the table's."""
        self.max_rows = table.schema.max_rows
        self._device = device
        self._by_patient = np.argsort(table.patients, kind="stable")
        self._sizes = np.unique(table.patients, return_counts=True)[1]
        self._starts = np.cumsum(self._sizes) - self._sizes
        self._codes, self._values = codes, values

    @classmethod
    def in_cells(cls, counter: Counter, cells: Sequence[Cells], device: torch.device) -> Self:
        table = counter.usable
        codes = np.empty((len(table), len(cells)), np.int32)
        for place, each in enumerate(cells):
            codes[:, place] = counter.codes(each)
        return cls(table, codes, np.stack(list(table.columns.values()), axis=1), device)

    def __len__(self) -> int:
        return len(self._sizes)

    def in_groups(self, patients: Ints, rows: int) -> Iterator[Ints]:
        """These patients in turn, with at most so many rows in a group."""
        ends = np.append(0, np.cumsum(self._sizes[patients]))
        start = 0
        while start < len(patients):
            stop = int(np.searchsorted(ends, ends[start] + rows, side="right")) - 1
            yield patients[start:stop]
            start = stop

    def rows_of(self, patients: Ints) -> tuple[Rows, Tensor]:
        """All rows of these patients, and for each row its patient's place among them."""
        sizes = self._sizes[patients]
        owners = np.repeat(np.arange(len(patients)), sizes)
        within = np.arange(len(owners)) - (np.cumsum(sizes) - sizes)[owners]
        places = self._by_patient[self._starts[patients][owners] + within]
        rows = Rows(
            torch.as_tensor(self._codes[places], dtype=torch.int64, device=self._device),
            torch.as_tensor(self._values[places], dtype=torch.float32, device=self._device),
        )
        return rows, torch.as_tensor(owners, device=self._device)

    def seated(self, groups: int, seats: int) -> tuple[Rows, Tensor]:
        """Dealt out to groups, as rows (groups, seats, ...), and 1 for each seat that is taken.

        A patient reaches one group, which leaves out the rows beyond its seats. So no tensor's
        shape, and not even a rounding error, depends on another group's patients.
        """
        order, group_of = deal(len(self), groups)
        rows, owners = self.rows_of(order)
        group = torch.as_tensor(group_of, device=self._device)[owners]
        place = torch.arange(len(group)).to(group) - torch.searchsorted(group, group)
        fits = place < seats

        def on_seats(each: Tensor) -> Tensor:
            seating = each.new_zeros(groups, seats, *each.shape[1:])
            return seating.index_put_((group[fits], place[fits]), each[fits])

        taken = on_seats(rows.values.new_ones(len(group)))
        return Rows(on_seats(rows.codes), on_seats(rows.values)), taken
