"""Parquet files and DataFrames: tables whose columns come with types."""

from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from synthflow.confidential.data.headers import Wanted
from synthflow.confidential.data.limits import SizeLimit
from synthflow.confidential.data.raw import RawTable, Source, text_column
from synthflow.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


class ParquetFile(Source):
    def __init__(self, path: Path, wanted: Wanted) -> None:
        import pyarrow.parquet

        self.name = str(path)
        fields = pyarrow.parquet.read_schema(path)
        places = wanted.places(fields.names, self.name)
        self._stored = {name: fields.names[place] for name, place in places.items()}
        if nested := [name for name, i in places.items() if pa.types.is_nested(fields.types[i])]:
            cure = "Export it with one value in each cell."
            raise InputError(
                *(f"{path}: column '{k}' holds lists or records. {cure}" for k in nested)
            )

    def read(self, limit: SizeLimit) -> RawTable:
        import pyarrow.parquet

        with pyarrow.parquet.ParquetFile(self.name) as file:
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            limit.enforce(self.name, file.metadata.num_rows, sum(g.total_byte_size for g in groups))
            table = file.read(list(self._stored.values()))
        return RawTable({name: _decoded(table[stored]) for name, stored in self._stored.items()})


class Frame(Source):
    name = "The DataFrame"

    def __init__(self, frame: "pd.DataFrame", wanted: Wanted) -> None:
        import pandas as pd

        if not isinstance(frame, pd.DataFrame):
            raise InputError(f"data is a {type(frame).__name__}. Pass a DataFrame or a path.")
        self._frame = frame
        self._places = wanted.places(list(map(str, frame.columns)), self.name)

    def read(self, limit: SizeLimit) -> RawTable:
        limit.enforce(self.name, len(self._frame))
        return RawTable({k: _to_arrow(self._frame.iloc[:, i]) for k, i in self._places.items()})


def _to_arrow(series: "pd.Series") -> pa.ChunkedArray:
    if hasattr(series, "sparse"):
        series = series.astype(object)
    if series.dtype.kind in "biufM":
        return pa.chunked_array([pa.array(series, from_pandas=True)])
    # Anything else goes as text, so that one odd cell cannot fail its column.
    try:
        return pa.chunked_array([pa.array(series.astype("string"), from_pandas=True)])
    except UnicodeError:
        return text_column(series.astype(object).where(series.notna(), None))


def _decoded(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Parquet does not check its text, and one cell that is not UTF-8 must not fail its column."""
    if pa.types.is_primitive(cells.type) or pa.types.is_decimal(cells.type):
        return cells
    as_bytes = cells.cast(pa.large_binary())
    try:
        return as_bytes.cast(pa.large_string())
    except pa.ArrowInvalid:
        return text_column(as_bytes.to_pylist())
