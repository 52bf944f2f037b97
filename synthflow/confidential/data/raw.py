"""What every reader delivers: the schema's columns, not yet typed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pyarrow as pa

from synthflow.errors import InputError
from synthflow.public.arrays import Ints
from synthflow.public.schema import Schema
from synthflow.public.text import fold_name, suggest


@dataclass(frozen=True)
class Places:
    """Where rows stand in their source, for messages to the curator."""

    word: str
    of_rows: Ints
    of_ragged: Sequence[int] = ()


@dataclass(frozen=True, repr=False)
class RawTable:
    columns: dict[str, pa.ChunkedArray]
    decimal_mark: str = "."
    ragged: int = 0
    """Lines that were skipped because they have more or fewer cells than the header."""
    find_places: Callable[[], Places] | None = None

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def places(self) -> Places:
        return self.find_places() if self.find_places else Places("row", np.arange(len(self)) + 1)


class Source(Protocol):
    """An opened table. Opening looks at its header alone; `read` looks at its rows."""

    name: str

    def read(self) -> RawTable: ...


def wanted_columns(schema: Schema) -> list[str]:
    """The schema's columns, and the patient's where the schema does not list it."""
    names = list(schema.columns)
    if schema.patient and fold_name(schema.patient) not in map(fold_name, names):
        names.append(schema.patient)
    return names


def match_header(header: Sequence[str], schema: Schema, source: str) -> dict[str, int]:
    """Where each wanted column stands in the header, whatever its letter case and spacing."""
    folded = [fold_name(name) for name in header]
    places = {
        name: [i for i, each in enumerate(header) if each == name]
        or [i for i, each in enumerate(folded) if each == fold_name(name)]
        for name in wanted_columns(schema)
    }
    taken = {place for found in places.values() for place in found}
    # A line that holds few of the names may be a patient's row, so none of it is shown.
    is_header = len(taken) >= max(2, len(places) / 2)
    others = [name for i, name in enumerate(header) if is_header and i not in taken]
    cure = "Add it, or take it out of the schema."
    problems = [
        f"{source} has {len(found)} columns named '{name}'. Rename all but one."
        if found
        else f"{source} has no column '{name}'. {suggest(name, others, otherwise=cure)}"
        for name, found in places.items()
        if len(found) != 1
    ]
    if problems:
        raise InputError(*problems)
    return {name: found[0] for name, found in places.items()}
