"""The real rows on which a trained model is tested. They are read exactly, for the curator."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

import numpy as np

from synthflow.confidential.data.table import Table
from synthflow.confidential.evaluation.real import RealRows, holdout_reading
from synthflow.confidential.gate import Data, Reading, opened
from synthflow.errors import InputError
from synthflow.public.schema import LabelColumn, Schema


@dataclass(frozen=True, repr=False)
class Holdout:
    """Neither table has a gap in the target."""

    train: Table | None
    test: Table | None

    @classmethod
    def read(cls, reading: Reading, holdout: Data | None, schema: Schema, target: str) -> Self:
        real = RealRows.read(reading, holdout, schema, target)
        train = _with_target(real.table, target, "images" if reading.images else "data")
        test = None if real.holdout is None else _with_target(real.holdout, target, "holdout")
        return cls(train, test)

    @classmethod
    def read_alone(
        cls, reading: Reading, holdout: Data | None, schema: Schema, target: str
    ) -> Self:
        """Where sites keep the rows that are trained on."""
        if holdout is None:
            return cls(None, None)
        real = RealRows.read(holdout_reading(reading, holdout), None, schema, target)
        return cls(None, _with_target(real.table, target, "holdout"))

    def refuse_single_class(self, target: str) -> None:
        if self.train is None or not isinstance(self.train.schema.modelled[target], LabelColumn):
            return
        if len(np.unique(self.train.columns[target])) < 2:
            raise InputError(
                f"Every row to train on has the same '{target}', and a single class leaves nothing "
                "to learn. Add patients of another class."
            )


def check_header(reading: Reading, holdout: Data | None, schema: Schema) -> None:
    if holdout is not None:
        opened(holdout_reading(reading, holdout), schema)


def _with_target(table: Table, target: str, key: str) -> Table:
    known = ~np.isnan(table.columns[target])
    if not known.any():
        raise InputError(f"{key}: no row has a '{target}'. Fill it, or choose another target.")
    return table.where(known)
