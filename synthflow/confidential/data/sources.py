"""Opening a table, whichever form it comes in."""

from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import pyarrow as pa

from synthflow.confidential.data.delimited import DelimitedFile
from synthflow.confidential.data.raw import RawTable, Source, match_header
from synthflow.errors import InputError
from synthflow.public.schema import Schema
from synthflow.public.tables import PARQUET_ENDINGS

if TYPE_CHECKING:
    import pandas as pd

Data: TypeAlias = "pd.DataFrame | Path | str"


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
    except (OSError, pa.ArrowException):
        raise damaged(str(path)) from None


def read_rows(source: Source) -> RawTable:
    try:
        return source.read()
    except (OSError, pa.ArrowException):  # Arrow's message may quote a row
        pass
    raise damaged(source.name)


def damaged(name: str) -> InputError:
    return InputError(f"{name} is damaged, or not what its ending says. Export it again.")


class _ParquetFile:
    def __init__(self, path: Path, schema: Schema) -> None:
        import pyarrow.parquet

        self.name = str(path)
        self._file = pyarrow.parquet.ParquetFile(path)
        header = self._file.schema_arrow.names
        self._stored = {k: header[i] for k, i in match_header(header, schema, self.name).items()}

    def read(self) -> RawTable:
        table = self._file.read(list(self._stored.values()))
        return RawTable({name: table[stored] for name, stored in self._stored.items()})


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
    # Anything else goes cell by cell as text, so that one odd cell cannot fail its column.
    if series.dtype.kind not in "biuf":
        series = series.astype("string")
    return pa.chunked_array([pa.array(series, from_pandas=True)])
