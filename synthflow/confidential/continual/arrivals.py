"""Which rows count tonight: those never counted before, up to `max_rows` of a patient in all."""

import collections
import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pyarrow as pa

from synthflow.confidential.data.cells import plain_ids
from synthflow.confidential.data.raw import RawTable
from synthflow.public.arrays import Mask, Stored
from synthflow.public.schema import Schema
from synthflow.public.text import fold_name

DIGEST_BYTES = 16
MISSING = b""

_Key = tuple[bytes, bytes]


@dataclass(frozen=True, eq=False, repr=False)
class Roll:
    """The rows that were counted so far."""

    digests: Stored = field(default_factory=lambda: np.zeros((0, 2, DIGEST_BYTES), np.uint8))
    """(rows, 2, bytes): of the patient's id, and of the row's."""

    def call(self, raw: RawTable, schema: Schema, row_id: str, eligible: Mask) -> tuple[Mask, Self]:
        """Tonight's arrivals among the eligible rows, and the roll with them on it.

        A row is known by its patient's id and its own together. By its own alone, it could take
        the place of another patient's row with that id. Under `unit: row` the two ids are one.
        """
        rows = _digests(_column(raw, row_id))
        patients = _digests(_column(raw, schema.patient)) if schema.patient else rows
        known = set(self._keys())
        counted = collections.Counter(patient for patient, _ in known)
        arrives, new, most = np.zeros(len(raw), bool), [], schema.max_rows
        for place in np.flatnonzero(eligible).tolist():
            key = patient, row = patients[place], rows[place]
            if key in known or MISSING in key or counted[patient] >= most:
                continue
            known.add(key)
            counted[patient] += 1
            arrives[place] = True
            new.append(patient + row)
        added = np.frombuffer(b"".join(new), np.uint8).reshape(-1, 2, DIGEST_BYTES)
        return arrives, type(self)(np.concatenate([self.digests, added]))

    def _keys(self) -> Iterable[_Key]:
        ids = np.ascontiguousarray(self.digests).view(f"V{DIGEST_BYTES}")
        return zip(ids[:, 0, 0].tolist(), ids[:, 1, 0].tolist(), strict=True)


def lacks_ids(raw: RawTable, row_id: str) -> bool:
    return MISSING in _digests(_column(raw, row_id))


def _column(raw: RawTable, name: str) -> pa.ChunkedArray:
    return next(cells for key, cells in raw.columns.items() if fold_name(key) == fold_name(name))


def _digests(cells: pa.ChunkedArray) -> list[bytes]:
    ids, which = plain_ids(cells)
    distinct = [
        MISSING if each is None else hashlib.sha256(each.encode()).digest()[:DIGEST_BYTES]
        for each in ids.to_pylist()
    ]
    return [distinct[place] for place in which.tolist()]
