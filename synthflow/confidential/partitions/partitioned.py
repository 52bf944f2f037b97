"""The client's handle on all partitions of a table."""

import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from synthflow.confidential.data.table import Table
from synthflow.confidential.partitions.partition import Partition
from synthflow.confidential.partitions.workers import THIS_PROCESS, Held, Workers
from synthflow.public.arrays import Ints, Mask
from synthflow.public.ruling import Ruling
from synthflow.public.schema import Schema
from synthflow.public.threads import on_threads

Answer = TypeVar("Answer")

Share = list[Partition]
"""The partitions of one worker."""


@dataclass(frozen=True, repr=False)
class Partitioned:
    """Like a Table, whose rows are those of all shares, end to end."""

    schema: Schema
    patients: Ints
    """Whose row each is. A patient has one number, whichever partitions hold their rows."""
    workers: Workers
    shares: Sequence[Held]
    sizes: Sequence[int]
    """The rows in each share."""

    @classmethod
    def of(cls, table: Table) -> Self:
        share = Partition.cut_from(table)
        return cls(table.schema, table.patients, THIS_PROCESS, [share], [len(table)])

    def __len__(self) -> int:
        return len(self.patients)

    def total(self, question: Callable[[Partition], Answer]) -> Answer:
        """The sum of the partitions' answers."""
        return added(self._ask(partial(_total, question)))

    def marked(self, question: Callable[[Partition], Mask]) -> Mask:
        """The partitions' answers about each of their rows, end to end."""
        return np.concatenate(self._each(question))

    def gathered(self) -> Table:
        """A copy of all rows, in this process."""
        first, *others = self._each(Partition.as_table)
        return first.followed_by(others)

    def where(self, keep: Mask) -> Self:
        if keep.all():
            return self
        masks = dealt(keep, self.sizes)
        shares = [
            self.workers.submit(partial(_where, mask), share)
            for mask, share in zip(masks, self.shares, strict=True)
        ]
        sizes = [int(np.count_nonzero(mask)) for mask in masks]
        return replace(self, patients=self.patients[keep], shares=shares, sizes=sizes)

    def within(self, schema: Schema) -> Self:
        return self._changed(partial(Partition.within, schema=schema), schema)

    def freed(self) -> Self:
        return self._changed(Partition.freed, Ruling(self.schema).free_schema)

    def _changed(self, change: Callable[[Partition], Partition], schema: Schema) -> Self:
        return replace(self, schema=schema, shares=self._submit(partial(_each, change)))

    def _each(self, question: Callable[[Partition], Answer]) -> list[Answer]:
        return [answer for share in self._ask(partial(_each, question)) for answer in share]

    def _ask(self, work: Callable[[Share], Answer]) -> list[Answer]:
        return self.workers.fetch(self._submit(work))

    def _submit(self, work: Callable[[Share], object]) -> list[Held]:
        return [self.workers.submit(work, share) for share in self.shares]


def added(answers: Iterable[Answer]) -> Answer:
    return reduce(operator.add, answers)


def dealt(by_row: NDArray[Any], sizes: Sequence[int]) -> list[NDArray[Any]]:
    return np.split(by_row, np.cumsum(sizes)[:-1])


def _total(question: Callable[[Partition], Answer], share: Share) -> Answer:
    return added(on_threads(question, share))


def _each(question: Callable[[Partition], Answer], share: Share) -> list[Answer]:
    return list(on_threads(question, share))


def _where(keep: Mask, share: Share) -> Share:
    return list(map(Partition.where, share, dealt(keep, [len(each) for each in share])))
