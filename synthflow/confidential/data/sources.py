"""Opening a table, whichever form it comes in."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import pyarrow as pa

from synthflow.confidential.data.delimited import DelimitedFile
from synthflow.confidential.data.raw import RawTable, Source, match_header
from synthflow.errors import InputError
from synthflow.public.schema import Schema
from synthflow.public.tables import PARQUET_ENDINGS
from synthflow.public.text import as_utf8

if TYPE_CHECKING:
    import pandas as pd

Data: TypeAlias = "pd.DataFrame | Path | str"

_DAMAGE = (OSError, UnicodeError, pa.ArrowException)


def open_source(data: Data, schema: Schema) -> Source:
    if not isinstance(data, Path | str):
        return _Frame(data, schema)
    path = Path(data)
    try:
        path.open("rb").close()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    reader = _ParquetFile if path.suffix.lower() in PARQUET_ENDINGS else DelimitedFile
    try:
        return reader(path, schema)
    except _DAMAGE:
        raise damaged(str(path)) from None


def read_rows(source: Source) -> RawTable:
    try:
        return source.read()
    except _DAMAGE:  # Arrow's message may quote a row
        pass
    raise damaged(source.name)


def damaged(name: str) -> InputError:
    return InputError(f"{name} is damaged, or not what its ending says. Export it again.")


class _ParquetFile:
    def __init__(self, path: Path, schema: Schema) -> None:
        import pyarrow.parquet

        self.name = str(path)
        self._file = pyarrow.parquet.ParquetFile(path)
        fields = self._file.schema_arrow
        places = match_header(fields.names, schema, self.name)
        self._stored = {name: fields.names[place] for name, place in places.items()}
        if nested := [name for name, i in places.items() if pa.types.is_nested(fields.types[i])]:
            cure = "Export it with one value in each cell."
            raise InputError(
                *(f"{path}: column '{k}' holds lists or records. {cure}" for k in nested)
            )

    def read(self) -> RawTable:
        table = self._file.read(list(self._stored.values()))
        return RawTable({name: _decoded(table[stored]) for name, stored in self._stored.items()})


class _Frame:
    name = "The DataFrame"

    def __init__(self, frame: "pd.DataFrame", schema: Schema) -> None:
        import pandas as pd

        if not isinstance(frame, pd.DataFrame):
            raise InputError(f"data is a {type(frame).__name__}. Pass a DataFrame or a path.")
        self._frame = frame
        self._places = match_header(list(map(str, frame.columns)), schema, self.name)

    def read(self) -> RawTable:
        return RawTable({k: _to_arrow(self._frame.iloc[:, i]) for k, i in self._places.items()})


def _to_arrow(series: "pd.Series") -> pa.ChunkedArray:
    if hasattr(series, "sparse"):
        series = series.astype(object)
    if series.dtype.kind in "biuf":
        return pa.chunked_array([pa.array(series, from_pandas=True)])
    # Anything else goes as text, so that one odd cell cannot fail its column.
    try:
        return pa.chunked_array([pa.array(series.astype("string"), from_pandas=True)])
    except UnicodeError:
        return _as_text(series.astype(object).where(series.notna(), None))


def _decoded(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Parquet does not check its text, and one cell that is not UTF-8 must not fail its column."""
    if pa.types.is_primitive(cells.type) or pa.types.is_decimal(cells.type):
        return cells
    as_bytes = cells.cast(pa.large_binary())
    try:
        return as_bytes.cast(pa.large_string())
    except pa.ArrowInvalid:
        return _as_text(as_bytes.to_pylist())


def _as_text(cells: Iterable[object]) -> pa.ChunkedArray:
    def text(cell: object) -> bytes:
        return as_utf8(cell if isinstance(cell, bytes) else str(cell).encode(errors="replace"))

    return pa.chunked_array([[b"" if c is None else text(c) for c in cells]], pa.large_string())
