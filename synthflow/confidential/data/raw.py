"""What every reader delivers: the wanted columns, not yet typed."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from synthflow.confidential.data.limits import SizeLimit
from synthflow.errors import InputError
from synthflow.public.text import as_utf8, fold_name


@dataclass(frozen=True)
class Places:
    """Where rows stand in their source, for messages to the curator: `7`, or `7 of a.csv`."""

    word: str
    of_rows: NDArray[Any]
    of_ragged: NDArray[Any] = field(default_factory=lambda: np.empty(0, int))

    @classmethod
    def counted(cls, rows: int, before: int = 0) -> "Places":
        return cls("row", np.arange(rows) + before + 1)


@dataclass(frozen=True, repr=False)
class RawTable:
    columns: dict[str, pa.ChunkedArray]
    decimal_mark: str = "."
    ragged: int = 0
    """Lines that were skipped because they have more or fewer cells than the header."""
    find_places: Callable[[], Places] | None = None
    descriptions: Mapping[str, str] = field(default_factory=dict)
    """What the file's header says of its columns."""

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def column(self, name: str) -> pa.ChunkedArray:
        """Whatever the name's letter case and spacing."""
        return {fold_name(key): cells for key, cells in self.columns.items()}[fold_name(name)]

    @property
    def places(self) -> Callable[[], Places]:
        """What finds them. It holds no cell, so it may outlive the table."""
        return self.find_places or partial(Places.counted, len(self))


class Source(Protocol):
    """An opened table. Opening looks at no more than its header; `read` looks at its rows."""

    name: str
    decimal_mark: str = "."

    def read(self, limit: SizeLimit) -> RawTable: ...

    def batches(self, limit: SizeLimit) -> Iterator[RawTable]:
        """The rows in at least one run, for callers that need not hold all raw cells at once."""
        yield self.read(limit)


def text_column(cells: Iterable[object]) -> pa.ChunkedArray:
    """Each cell as text, so that none can decide the column's type, or fail it."""

    def text(cell: object) -> bytes:
        return as_utf8(cell if isinstance(cell, bytes) else str(cell).encode(errors="replace"))

    return pa.chunked_array([[b"" if c is None else text(c) for c in cells]], pa.large_string())


def on_distinct(
    change: Callable[[pa.ChunkedArray], pa.ChunkedArray], cells: pa.ChunkedArray
) -> pa.ChunkedArray:
    """A change of each cell's text. Where the cells are codes, it is made to their dictionary."""
    if not pa.types.is_dictionary(cells.type):
        return change(cells)
    coded = cells.combine_chunks()
    dictionary = change(pa.chunked_array([coded.dictionary])).combine_chunks()
    return pa.chunked_array([pa.DictionaryArray.from_arrays(coded.indices, dictionary, safe=False)])


def damaged(name: str) -> InputError:
    return InputError(f"{name} is damaged, or not what its ending says. Export it again.")
