"""Which rows count tonight: those never counted before, up to `max_rows` of a patient in all."""

import collections
import hashlib
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pyarrow as pa

from synthflow.confidential.data.ids import plain_ids
from synthflow.confidential.data.raw import RawTable
from synthflow.public.arrays import Mask, Stored
from synthflow.public.schema import Schema

DIGEST_BYTES = 16
MISSING = b""
PATIENT, ROW = 0, 1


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
        rows = _digests(raw.column(row_id))
        patients = _digests(raw.column(schema.patient)) if schema.patient else rows
        known = set(zip(self._ids(PATIENT), self._ids(ROW), strict=True))
        counted = self._rows_of_patients()
        unseen: dict[tuple[bytes, bytes], int] = {}
        for place, key in enumerate(zip(patients, rows, strict=True)):
            if key not in known and MISSING not in key and eligible[place]:
                # Of two rows with the same ids, their cells decide, and never their order.
                first = unseen.setdefault(key, place)
                if first != place and _cells(raw, place) < _cells(raw, first):
                    unseen[key] = place
        arrives, new = np.zeros(len(raw), bool), []
        # Not in the table's order, which a database may choose by other patients' rows.
        for (patient, row), place in sorted(unseen.items()):
            if counted[patient] < schema.max_rows:
                counted[patient] += 1
                arrives[place] = True
                new.append(patient + row)
        added = np.frombuffer(b"".join(new), np.uint8).reshape(-1, 2, DIGEST_BYTES)
        return arrives, type(self)(np.concatenate([self.digests, added]))

    def _rows_of_patients(self) -> collections.Counter[bytes]:
        return collections.Counter(self._ids(PATIENT))

    def _ids(self, whose: int) -> list[bytes]:
        return self.digests.view(f"V{DIGEST_BYTES}")[:, whose, 0].tolist()


def lacks_ids(raw: RawTable, row_id: str) -> bool:
    return MISSING in _digests(raw.column(row_id))


def _cells(raw: RawTable, place: int) -> list[str]:
    return [str(raw.columns[name][place]) for name in sorted(raw.columns)]


def _digests(cells: pa.ChunkedArray) -> list[bytes]:
    ids, which = plain_ids(cells)
    distinct = [
        MISSING if each is None else hashlib.sha256(each.encode()).digest()[:DIGEST_BYTES]
        for each in ids.to_pylist()
    ]
    return [distinct[place] for place in which.tolist()]
