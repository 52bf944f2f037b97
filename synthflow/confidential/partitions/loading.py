"""From sources to partitions: workers read and type the rows, and the client numbers patients."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa

from synthflow.confidential.data.faults import Faults
from synthflow.confidential.data.ids import patient_numbers
from synthflow.confidential.data.joining import joined_column
from synthflow.confidential.data.opt_outs import is_among
from synthflow.confidential.data.raw import Places, RawTable, Source
from synthflow.confidential.data.sources import read_batches
from synthflow.confidential.data.table import Table
from synthflow.confidential.partitions.partition import Partition
from synthflow.confidential.partitions.partitioned import Partitioned, Share, added, dealt
from synthflow.confidential.partitions.workers import Workers
from synthflow.public.arrays import Ints, Mask
from synthflow.public.schema import Schema
from synthflow.public.threads import on_threads


@dataclass(frozen=True, repr=False)
class _Batch:
    """Typed rows, and as much of the raw ones as is still needed."""

    table: Table
    ids: pa.ChunkedArray | None
    ragged: int
    find_places: Callable[[], Places]


class Loaded:
    """A table as it was read: with its faults, and with the patients who opted out."""

    def __init__(
        self, sources: Sequence[Source], schema: Schema, workers: Workers, unattended: bool
    ) -> None:
        read = [workers.submit(partial(_read, each, schema, unattended)) for each in sources]
        rolls = workers.fetch([workers.submit(_roll, batches) for batches in read])
        sizes = [rows for rows, _ in rolls]
        self._ids = joined_column(added(ids for _, ids in rolls)) if schema.patient else None
        patients = np.arange(sum(sizes)) if self._ids is None else patient_numbers(self._ids)
        self._batches = [
            workers.submit(partial(_numbered, schema, own), batches)
            for own, batches in zip(dealt(patients, sizes), read, strict=True)
        ]
        shares = [workers.submit(_partitions, batches) for batches in self._batches]
        self._table = Partitioned(schema, patients, workers, shares, sizes)
        pa.default_memory_pool().release_unused()  # Arrow would keep it for a next time

    def usable(self) -> Mask:
        return self._table.marked(Partition.usable)

    def faults(self) -> Faults:
        workers = self._table.workers
        return added(workers.fetch([workers.submit(_faults, each) for each in self._batches]))

    def without(self, opted_out: Collection[str]) -> Partitioned:
        if self._ids is None:
            return self._table
        return self._table.where(~is_among(self._ids, opted_out))


def _read(source: Source, schema: Schema, unattended: bool) -> list[_Batch]:
    """One batch is typed, by a thread for each column, while the next is read."""
    return list(on_threads(partial(_typed, schema), read_batches(source, unattended), most=1))


def _typed(schema: Schema, raw: RawTable) -> _Batch:
    table = Table.typed(raw, schema.model_copy(update={"unit": "row"}), packed=True)
    ids = raw.column(schema.patient) if schema.patient else None
    return _Batch(table, ids, raw.ragged, raw.places)


def _roll(batches: list[_Batch]) -> tuple[int, list[pa.ChunkedArray | None]]:
    return sum(len(each.table) for each in batches), [each.ids for each in batches]


def _numbered(schema: Schema, patients: Ints, batches: list[_Batch]) -> list[_Batch]:
    numbers = dealt(patients, [len(each.table) for each in batches])
    return [
        replace(each, table=replace(each.table, schema=schema, patients=own), ids=None)
        for each, own in zip(batches, numbers, strict=True)
    ]


def _partitions(batches: list[_Batch]) -> Share:
    return [partition for each in batches for partition in Partition.cut_from(each.table)]


def _faults(batches: list[_Batch]) -> Faults:
    return added(Faults.of(each.table, each.ragged, each.find_places) for each in batches)
