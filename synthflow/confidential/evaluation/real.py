"""The real rows of a study or an evaluation: read exactly, and split by patient."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa

from synthflow.confidential import gate
from synthflow.confidential.data.ids import patient_numbers
from synthflow.confidential.data.images import ImageTable, has_test_part
from synthflow.confidential.data.raw import RawTable
from synthflow.confidential.data.sources import Data, read_rows
from synthflow.confidential.data.table import Table
from synthflow.confidential.evaluation.attacks import Attacks
from synthflow.confidential.evaluation.prediction import Prediction
from synthflow.confidential.evaluation.seen import as_seen
from synthflow.confidential.gate import Reading
from synthflow.errors import InputError
from synthflow.public.arrays import Ints, Mask
from synthflow.public.schema import Schema

HOLDOUT_SHARE = 0.2


@dataclass(frozen=True, repr=False)
class Split:
    """Rows to train on, and other patients' rows on which to test predictions and attacks."""

    train: Table
    test: Table | None
    target: str | None
    stated: Schema
    """As the curator wrote it. The tables' own schema is completed from their rows."""

    def prediction(self) -> Prediction | None:
        if self.target is None or self.test is None:
            return None
        return Prediction(self.train.schema, self.target, self.train.columns, self.test.columns)

    def attacks(self) -> Attacks | None:
        return Attacks(self.train, self.test) if self.test else None

    def digest(self) -> str:
        """Changes with any cell, and with anything that the schema says of rows."""
        schema = self.stated.model_dump_json(include={"unit", "columns", "rules"})
        digest = hashlib.sha256(repr((schema, self.target, len(self.train))).encode())
        for table in [self.train] if self.test is None else [self.train, self.test]:
            for values in (table.patients, *table.columns.values()):
                digest.update(values.tobytes())
            if isinstance(table, ImageTable):
                digest.update(repr(table.pixels.shape).encode() + table.pixels.tobytes())
        return digest.hexdigest()


@dataclass(frozen=True, repr=False)
class RealRows:
    table: Table
    holdout: Table | None
    target: str | None
    stated: Schema

    @classmethod
    def read(
        cls, reading: Reading, holdout: Data | None, schema: Schema, target: str | None
    ) -> Self:
        raw, table = _read(reading, schema)
        table = as_seen(table.where(table.usable))
        if holdout is None:
            return cls(table, None, target, schema)
        raw_holdout, held_out = _read(holdout_reading(reading, holdout), schema)
        shared = _shared_rows(raw, raw_holdout, schema.patient)
        if shared.any() and not reading.unattended:
            raise InputError(
                "holdout: some of its patients are in the data too, which would flatter every "
                "prediction and hide leaks. Split the files by patient, or leave `holdout` out."
            )
        held_out = held_out.where(held_out.usable & ~shared)
        return cls(table, held_out.within(table.schema), target, schema)

    def __len__(self) -> int:
        return len(self.table)

    def split(self, size: int) -> Split:
        """As if the table had `size` rows. Every size is tested on the same rows.

        A smaller size's patients are among a larger one's.
        """
        places = shuffled_places(self.table.patients)
        if self.target is None or self.holdout is not None:
            return Split(self.table.where(places < size), self.holdout, self.target, self.stated)
        kept = 1 - HOLDOUT_SHARE
        last_start = places.max()  # so that at least one patient is held out
        train = self.table.where(places < min(round(kept * size), last_start))
        if not len(train):
            raise InputError("The table has too few patients to hold some out. Name no target.")
        test = self.table.where(places >= min(round(kept * len(self)), last_start))
        return Split(train, test, self.target, self.stated)


def holdout_reading(reading: Reading, holdout: Data) -> Reading:
    return replace(
        reading, data=holdout, images=reading.images and replace(reading.images, part="test")
    )


def own_holdout(reading: Reading) -> Data | None:
    """An .npz file of images may hold its own."""
    return reading.data if reading.images and has_test_part(Path(str(reading.data))) else None


def _read(reading: Reading, schema: Schema) -> tuple[RawTable, Table]:
    source = gate.opened(reading, schema)
    raw = read_rows(source, reading.unattended)
    if not reading.unattended:
        return raw, gate.checked(source, raw, schema, reading.on_invalid)
    table = gate.typed(raw, schema)
    if not table.usable.any():  # others read this message, so it holds no count
        raise InputError(f"{source.name} has no valid row. `synthflow check` shows why.")
    return raw, table


def _shared_rows(first: RawTable, second: RawTable, patient: str | None) -> Mask:
    """The rows of `second` whose patient is in `first` too."""
    if patient is None:
        return np.zeros(len(second), bool)
    ids = [
        chunk.cast(pa.large_string())
        for raw in (first, second)
        for chunk in raw.column(patient).chunks
    ]
    in_first, in_second = np.split(patient_numbers(pa.chunked_array(ids)), [len(first)])
    return (in_second >= 0) & np.isin(in_second, in_first)


def shuffled_places(patients: Ints) -> Ints:
    """For each row, how many rows come before its patient's, with the patients shuffled.

    The order is the same every time, so that a stopped study goes on with the same split.
    """
    ranks = np.random.default_rng(0).permutation(patients.max() + 1)[patients]
    sizes = np.bincount(ranks)
    return (np.cumsum(sizes) - sizes)[ranks]
