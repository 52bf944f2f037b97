"""CSV files as people save them. The schema's names decide the separator and the header's line."""

import codecs
import csv
import io
import re
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from synthflow.confidential.data.quotes import Quoting
from synthflow.confidential.data.raw import Places, RawTable, match_header, wanted_columns
from synthflow.errors import InputError
from synthflow.public.schema import Schema
from synthflow.public.tables import compression_of
from synthflow.public.text import as_utf8, fold_name

SEPARATORS = ",;\t|"
HEADER_WITHIN_LINES = 100
LONGEST_ROW_BYTES = 2**30
"""A longer row fails the whole file, so this is far beyond what one patient can bring."""

_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n|\Z)")


class DelimitedFile:
    def __init__(self, path: Path, schema: Schema) -> None:
        self.name = str(path)
        with pa.input_stream(path, compression_of(path)) as stream:
            self._text = _file_as_utf8(stream.read())
        header_end, self._separator, header = self._find_header(schema)
        self._start = next(_LINE.finditer(self._text, header_end)).end()
        self._header_line = len(self._text[:header_end].splitlines())
        self._places = match_header(header, schema, self.name)
        self._width = len(header)
        all_nullable = all(column.nullable for column in schema.modelled.values())
        self._row_may_be_blank = all_nullable and len(self._places) == len(schema.modelled)

    def _find_header(self, schema: Schema) -> tuple[int, str, list[str]]:
        """The end, separator and cells of the first row with all the schema's names, or most."""
        wanted = set(map(fold_name, wanted_columns(schema)))
        quotings = {separator: Quoting(separator) for separator in SEPARATORS}
        best, most = None, 0
        for line in islice(_LINE.finditer(self._text), HEADER_WITHIN_LINES):
            for separator, quoting in quotings.items():
                row = quoting.row_at(self._text, line.start())
                cells = _split(row.decode(), separator)
                found = len(wanted.intersection(map(fold_name, cells)))
                if found > most:
                    best, most = (line.start() + len(row), separator, cells), found
            if most == len(wanted):
                break
        if best:
            return best
        if not self._text.strip():
            raise InputError(f"{self.name} is empty. Export the table again, with its header.")
        raise InputError(
            f"{self.name} has no header with the schema's columns ({', '.join(schema.columns)}) "
            f"in its first {HEADER_WITHIN_LINES} lines. Save it as CSV with a header, or Parquet."
        )

    def read(self) -> RawTable:
        body = Quoting(self._separator).without_strays(self._text[self._start :], self._width)
        if not self._row_may_be_blank:
            body = _with_blank_rows_emptied(body, self._separator)
        keeps_empty_lines = self._row_may_be_blank and self._width == 1
        names = [str(place) for place in range(self._width)]
        ragged: list[None] = []

        def skip(_row: object) -> str:
            ragged.append(None)
            return "skip"

        table = pyarrow.csv.read_csv(
            pa.BufferReader(body or b"\n"),
            pyarrow.csv.ReadOptions(column_names=names, block_size=LONGEST_ROW_BYTES),
            pyarrow.csv.ParseOptions(
                delimiter=self._separator,
                newlines_in_values=b'"' in body,
                ignore_empty_lines=not (keeps_empty_lines and body),
                invalid_row_handler=skip,
            ),
            pyarrow.csv.ConvertOptions(
                include_columns=[names[place] for place in self._places.values()],
                column_types=dict.fromkeys(names, pa.string()),
            ),
        )
        return RawTable(
            dict(zip(self._places, table.columns, strict=True)),
            decimal_mark="," if self._separator == ";" else ".",
            ragged=len(ragged),
            find_places=lambda: self._line_numbers(body, keeps_empty_lines),
        )

    def _line_numbers(self, body: bytes, keeps_empty_lines: bool) -> Places:
        """Arrow does not tell line numbers, so a message that needs them reads the file again."""
        csv.field_size_limit(LONGEST_ROW_BYTES)
        reader = csv.reader(io.StringIO(body.decode(), newline=""), delimiter=self._separator)
        rows, ragged, line = [], [], self._header_line + 1
        for cells in reader:
            if len(cells) == self._width or (keeps_empty_lines and not cells):
                rows.append(line)
            elif cells:
                ragged.append(line)
            line = self._header_line + reader.line_num + 1
        return Places("line", np.array(rows, int), ragged)


def _file_as_utf8(data: bytes) -> bytes:
    """Without byte order marks, which joined files also have in their middle."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = data.decode("utf-16", errors="replace").encode()
    return as_utf8(data).replace(codecs.BOM_UTF8, b"")


def _split(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []


def _with_blank_rows_emptied(body: bytes, separator: str) -> bytes:
    """Spreadsheets save an empty row as a line of separators."""
    blank = re.compile(rb'\n(?:[%s \t]|""(?=[^"]))+(?![^\r\n])' % re.escape(separator.encode()))
    return blank.sub(b"\n", b"\n" + body)[1:]
