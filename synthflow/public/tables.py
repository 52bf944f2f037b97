"""Columns of numbers and codes as Arrow tables, DataFrames, and CSV or Parquet files."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from synthflow.errors import InputError
from synthflow.public.arrays import Columns, Floats, length_of
from synthflow.public.schema import CategoryColumn, IdColumn, Schema, ValueColumn

if TYPE_CHECKING:
    import pandas as pd

PARQUET_ENDINGS = (".parquet", ".pq")

_FORMULA = r"(?s)^[\t\r]|^ *[=+\-@]."
_PLAIN_NUMBER = r"^[+-]?[0-9]*\.?[0-9]+$"
_NEEDS_QUOTES = r'[",;\t\r\n]'


def to_arrow(schema: Schema, columns: Columns, first_id: int = 1) -> pa.Table:
    """The table with the schema's types and labels, and with fresh ids."""
    rows = length_of(columns)
    return pa.table(
        {
            name: _fresh_ids(first_id, rows)
            if isinstance(column, IdColumn)
            else _typed(column, columns[name])
            for name, column in schema.columns.items()
        }
    )


def as_arrow_batches(schema: Schema, batches: Iterable[Columns]) -> Iterator[pa.Table]:
    """As `to_arrow`, with ids that run on from one batch to the next."""
    first_id = 1
    for batch in batches:
        table = to_arrow(schema, batch, first_id)
        first_id += len(table)
        yield table


def to_pandas(table: pa.Table) -> "pd.DataFrame":
    """A DataFrame in which integers and booleans stay so, with or without gaps."""
    import pandas as pd

    with_gaps = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}
    return pd.DataFrame(
        {
            name: column.to_pandas(
                types_mapper=with_gaps.get if column.null_count else None, date_as_object=False
            )
            for name, column in zip(table.column_names, table.columns, strict=True)
        }
    )


def write_table(batches: Iterable[pa.Table], path: Path) -> None:
    """Write one or more batches of rows in the format that the path's ending names."""
    batches = iter(batches)
    first = next(batches)
    name = path.name.lower()
    if name.endswith(PARQUET_ENDINGS):
        _write_parquet(first, batches, path)
    elif name.endswith((".csv", ".csv.gz")):
        _write_csv(first, batches, path)
    else:
        raise InputError(f"Cannot write {path.name}. End the name in .csv, .csv.gz or .parquet.")


def compression_of(path: Path) -> str:
    """Arrow knows the usual endings, but only in lower case."""
    return "gzip" if path.suffix.lower() == ".gz" else "detect"


def as_in_csv(words: Iterable[str]) -> list[str]:
    """Names or labels as our CSV files spell them."""
    return _kept_as_text(pa.array(words, pa.string())).to_pylist()


def _fresh_ids(first: int, rows: int) -> pa.Array:
    numbers = pa.array(np.arange(first, first + rows)).cast(pa.string())
    return pc.binary_join_element_wise("syn", pc.utf8_lpad(numbers, 7, "0"), "-")


def _typed(column: ValueColumn, values: Floats) -> pa.Array:
    array = pa.array(values, pa.float64(), from_pandas=True)
    if isinstance(column, CategoryColumn):
        return pa.DictionaryArray.from_arrays(array.cast(pa.int32()), pa.array(column.labels))
    if column.type == "date":
        return array.cast(pa.int32()).cast(pa.date32())
    if column.type == "datetime":
        return array.cast(pa.int64()).cast(pa.timestamp("s"))
    return array.cast({"integer": pa.int64(), "boolean": pa.bool_()}.get(column.type, array.type))


def _write_parquet(first: pa.Table, rest: Iterable[pa.Table], path: Path) -> None:
    import pyarrow.parquet

    with pyarrow.parquet.ParquetWriter(path, first.schema) as writer:
        for batch in chain([first], rest):
            writer.write_table(batch)


def _write_csv(first: pa.Table, rest: Iterable[pa.Table], path: Path) -> None:
    header = as_in_csv(first.column_names)
    with pa.output_stream(path, compression_of(path)) as stream:
        stream.write((",".join(map(_quoted, header)) + "\n").encode())
        for batch in chain([first], rest):
            cells = [_kept_as_text(column.combine_chunks()) for column in batch.columns]
            if len(cells) == 1 and cells[0].null_count:  # readers skip a line with nothing on it
                cells = [cells[0].cast(pa.string()).fill_null("")]
            style = "needed" if any(map(_needs_quotes, cells)) else "none"
            options = pyarrow.csv.WriteOptions(include_header=False, quoting_style=style)
            pyarrow.csv.write_csv(pa.table(cells, header), stream, options)


def _kept_as_text(cells: pa.Array) -> pa.Array:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if pa.types.is_dictionary(cells.type):
        return pa.DictionaryArray.from_arrays(cells.indices, _kept_as_text(cells.dictionary))
    if not pa.types.is_string(cells.type):
        return cells
    formula = pc.and_not(
        pc.match_substring_regex(cells, _FORMULA), pc.match_substring_regex(cells, _PLAIN_NUMBER)
    )
    return pc.if_else(formula, pc.binary_join_element_wise("'", cells, ""), cells)


def _needs_quotes(cells: pa.Array) -> bool:
    text = cells.dictionary if pa.types.is_dictionary(cells.type) else cells
    return pa.types.is_string(text.type) and bool(
        pc.any(pc.match_substring_regex(text, f"{_NEEDS_QUOTES}|^$")).as_py()
    )


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"' if re.search(_NEEDS_QUOTES, name) else name
