"""CSV files as people save them. The schema's names decide the separator and the header's line."""

import codecs
import csv
import io
import re
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from synthflow.confidential.data.raw import Places, RawTable, match_header, wanted_columns
from synthflow.errors import InputError
from synthflow.public.schema import Schema
from synthflow.public.text import decode, fold_name

SEPARATORS = ",;\t|"
HEADER_WITHIN_LINES = 100
LONGEST_ROW_BYTES = 16 * 2**20

_LINE = re.compile(rb"([^\r\n]*)(?:\r\n?|\n|\Z)")
_UNREADABLE = "\N{REPLACEMENT CHARACTER}".encode()


class DelimitedFile:
    def __init__(self, path: Path, schema: Schema) -> None:
        self.name = str(path)
        with pa.input_stream(path, compression="detect") as stream:
            self._text = _as_utf8(stream.read())
        self._header_line, self._start, self._separator, header = self._find_header(schema)
        self._places = match_header(header, schema, self.name)
        self._width = len(header)
        all_nullable = all(column.nullable for column in schema.modelled.values())
        self._row_may_be_blank = all_nullable and len(self._places) == len(schema.modelled)

    def _find_header(self, schema: Schema) -> tuple[int, int, str, list[str]]:
        """The first line with all the schema's names, or else the one with most."""
        wanted = set(map(fold_name, wanted_columns(schema)))
        best, most = None, 0
        for number, line in enumerate(islice(_LINE.finditer(self._text), HEADER_WITHIN_LINES), 1):
            for separator in SEPARATORS:
                cells = _split(line[1].decode(), separator)
                found = len(wanted.intersection(map(fold_name, cells)))
                if found > most:
                    best, most = (number, line.end(), separator, cells), found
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
        body = _without_stray_quotes(self._text[self._start :], self._separator)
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
        csv.field_size_limit(2 * LONGEST_ROW_BYTES)
        reader = csv.reader(io.StringIO(body.decode(), newline=""), delimiter=self._separator)
        rows, ragged, line = [], [], self._header_line + 1
        for cells in reader:
            if len(cells) == self._width or (keeps_empty_lines and not cells):
                rows.append(line)
            elif cells:
                ragged.append(line)
            line = self._header_line + reader.line_num + 1
        return Places("line", np.array(rows, int), ragged)


def _as_utf8(data: bytes) -> bytes:
    """Each stretch of non-ASCII bytes is decoded alone, so one cell cannot change another."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", errors="replace").encode()
    if data.isascii():
        return data
    recode = cache(lambda stretch: decode(stretch).encode())
    return re.sub(rb"[\x80-\xff]+", lambda stretch: recode(stretch[0]), data)


def _split(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []


def _without_stray_quotes(body: bytes, separator: str) -> bytes:
    """Spoil a cell that opens a quote and does not close it, or it would swallow later rows."""
    boundary = re.escape(separator.encode()) + rb"\r\n"
    quoted_cell = rb'"(?:[^"]++|"")*+" *+(?![^%s])' % boundary
    quote_inside_cell = rb'(?<=[^%s])"' % boundary
    up_to_stray = re.compile(rb'(?:[^"]++|%s|%s)*+' % (quote_inside_cell, quoted_cell))
    parts, start = [], 0
    while start <= len(body) and (sound := up_to_stray.match(body, start)):
        parts.append(sound[0])
        start = sound.end() + 1
    return _UNREADABLE.join(parts)


def _with_blank_rows_emptied(body: bytes, separator: str) -> bytes:
    """Spreadsheets save an empty row as a line of separators."""
    blank = re.compile(rb'\n(?:[%s \t]|""(?=[^"]))+(?![^\r\n])' % re.escape(separator.encode()))
    return blank.sub(b"\n", b"\n" + body)[1:]
