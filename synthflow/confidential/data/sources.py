"""Opening a table, whichever form it comes in."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import pyarrow as pa

from synthflow.confidential.data.columnar import Frame, ParquetFile
from synthflow.confidential.data.databases import QueryResult
from synthflow.confidential.data.delimited import DelimitedFile
from synthflow.confidential.data.headers import SchemaColumns, Wanted
from synthflow.confidential.data.joining import coalesced
from synthflow.confidential.data.limits import (
    NO_SIZE_LIMIT,
    SIZE_LIMIT,
    SizeLimit,
    with_long_cells_spoilt,
)
from synthflow.confidential.data.patterns import JoinedFiles, files_named, would_match
from synthflow.confidential.data.raw import RawTable, Source, damaged, on_distinct
from synthflow.confidential.data.statistical import STATISTICAL_ENDINGS, StatisticalFile
from synthflow.confidential.data.workbooks import WORKBOOK_ENDINGS, Workbook
from synthflow.errors import InputError
from synthflow.public.job import Query, refuse_url
from synthflow.public.schema import Schema
from synthflow.public.tables import PARQUET_ENDINGS

if TYPE_CHECKING:
    import pandas as pd

Data: TypeAlias = "pd.DataFrame | Path | str | Query | Mapping[str, str]"

_READERS: dict[str, Callable[[Path, Wanted], Source]] = {
    **dict.fromkeys(PARQUET_ENDINGS, ParquetFile),
    **dict.fromkeys(WORKBOOK_ENDINGS, Workbook),
    **dict.fromkeys(STATISTICAL_ENDINGS, StatisticalFile),
}
_DAMAGE = (OSError, UnicodeError, pa.ArrowException)


def open_source(data: Data, schema: Schema) -> Source:
    return open_columns(data, SchemaColumns(schema))


def open_columns(data: Data, wanted: Wanted) -> Source:
    if isinstance(data, Query | Mapping):
        return QueryResult(Query.parse(data, "data"), wanted)
    if not isinstance(data, Path | str):
        return Frame(data, wanted)
    refuse_url(data)
    files = [open_file(path, wanted) for path in files_named(Path(data))]
    return files[0] if len(files) == 1 else JoinedFiles(Path(data), files)


def read_rows(source: Source, unattended: bool = False) -> RawTable:
    [raw] = _guarded(source, lambda limit: [source.read(limit)], unattended)
    return raw


def read_batches(source: Source, unattended: bool = False) -> Iterator[RawTable]:
    return _guarded(source, lambda limit: coalesced(source.batches(limit)), unattended)


def is_read_with(path: Path, data: Data) -> bool:
    """Whether a file at this path is, or would be, all or part of the table."""
    return isinstance(data, Path | str) and would_match(path, Path(data))


def open_file(path: Path, wanted: Wanted) -> Source:
    try:
        path.open("rb").close()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    try:
        return _READERS.get(path.suffix.lower(), DelimitedFile)(path, wanted)
    except _DAMAGE:
        raise damaged(str(path)) from None


def _guarded(
    source: Source, read: Callable[[SizeLimit], Iterable[RawTable]], unattended: bool
) -> Iterator[RawTable]:
    try:
        for raw in read(NO_SIZE_LIMIT if unattended else SIZE_LIMIT):
            columns = {k: on_distinct(with_long_cells_spoilt, v) for k, v in raw.columns.items()}
            yield replace(raw, columns=columns)
    except _DAMAGE as error:  # Arrow's message may quote a row
        failure = MemoryError() if isinstance(error, MemoryError) else damaged(source.name)
    else:
        return
    raise failure
