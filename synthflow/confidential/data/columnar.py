"""Parquet files and DataFrames: tables whose columns come with types."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from synthflow.confidential.data.headers import Wanted
from synthflow.confidential.data.joining import joined
from synthflow.confidential.data.limits import SizeLimit, rows_at_once
from synthflow.confidential.data.raw import Places, RawTable, Source, on_distinct, text_column
from synthflow.errors import InputError

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow.parquet


class ParquetFile(Source):
    def __init__(self, path: Path, wanted: Wanted) -> None:
        import pyarrow.parquet

        self.name = str(path)
        fields = pyarrow.parquet.read_schema(path)
        places = wanted.places(fields.names, self.name)
        self._stored = {name: fields.names[place] for name, place in places.items()}
        self._labelled = [stored for name, stored in self._stored.items() if wanted.labels(name)]
        """These stay coded. A dictionary may hold labels of no row, so open columns do not."""
        self._coded = [f.name for f in fields if pa.types.is_dictionary(f.type)]
        """Asking for these as coded widens their codes, which one more label could overflow."""
        if nested := [name for name, i in places.items() if pa.types.is_nested(fields.types[i])]:
            cure = "Export it with one value in each cell."
            raise InputError(
                *(f"{path}: column '{k}' holds lists or records. {cure}" for k in nested)
            )

    def read(self, limit: SizeLimit) -> RawTable:
        return joined(list(self.batches(limit)))

    def batches(self, limit: SizeLimit) -> Iterator[RawTable]:
        import pyarrow.parquet

        before = 0
        options = {"read_dictionary": self._labelled + self._coded, "pre_buffer": False}
        with pyarrow.parquet.ParquetFile(self.name, **options) as file:
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            limit.enforce(self.name, file.metadata.num_rows, sum(g.total_byte_size for g in groups))
            for table in _runs_of_rows(file, list(self._stored.values())):
                columns = {name: self._cells(table, each) for name, each in self._stored.items()}
                yield RawTable(columns, find_places=partial(Places.counted, len(table), before))
                before += len(table)

    def _cells(self, table: pa.Table, stored: str) -> pa.ChunkedArray:
        cells = table[stored]
        return on_distinct(_decoded, cells) if stored in self._labelled else _decoded(cells)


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


def _runs_of_rows(file: "pyarrow.parquet.ParquetFile", columns: list[str]) -> Iterator[pa.Table]:
    """At least one, so that the columns have their types whether or not there are rows."""
    if not file.metadata.num_rows:
        yield file.read(columns)
    # A batch across two groups comes as slices, whose text some of Arrow's functions misread.
    for group in range(file.num_row_groups):
        for batch in file.iter_batches(rows_at_once(len(columns)), [group], columns):
            yield pa.Table.from_batches([batch])


def _to_arrow(series: "pd.Series") -> pa.ChunkedArray:
    if hasattr(series, "sparse"):
        series = series.astype(object)
    if series.dtype.kind in "biufM":
        return _column(series)
    # Anything else goes as text, so that one odd cell cannot fail its column.
    try:
        return _column(series.astype("string"))
    except UnicodeError:
        return text_column(series.astype(object).where(series.notna(), None))


def _column(series: "pd.Series") -> pa.ChunkedArray:
    """By way of a table, since pandas may hold the cells in chunks already."""
    return pa.table({"cells": pa.array(series, from_pandas=True)})[0]


def _decoded(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Parquet does not check its text, and one cell that is not UTF-8 must not fail its column."""
    if pa.types.is_primitive(cells.type) or pa.types.is_decimal(cells.type):
        return cells
    as_bytes = cells.cast(pa.large_binary())
    try:
        return as_bytes.cast(pa.large_string())
    except pa.ArrowInvalid:
        return text_column(as_bytes.to_pylist())
