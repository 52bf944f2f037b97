"""CSV files as people save them. The wanted names decide the separator and the header's line."""

import codecs
import csv
import io
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from synthflow.confidential.data.headers import HEADER_WITHIN_LINES, Candidate, Wanted
from synthflow.confidential.data.limits import SizeLimit
from synthflow.confidential.data.marks import Marks, just_after, just_before
from synthflow.confidential.data.quotes import LONGEST_ROW_BYTES, SPOILT, Quoting
from synthflow.confidential.data.raw import Places, RawTable, Source
from synthflow.errors import InputError
from synthflow.public.tables import compression_of
from synthflow.public.text import as_utf8

SEPARATORS = ",;\t|"
BLOCK_BYTES = 2**22

_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n|\Z)")


class DelimitedFile(Source):
    def __init__(self, path: Path, wanted: Wanted) -> None:
        self.name, self._path = str(path), path
        with self._stream() as stream:
            head = _file_as_utf8(stream.read(BLOCK_BYTES))
        if not head.strip():
            raise InputError(f"{self.name} is empty. Export the table again, with its header.")
        header = wanted.find_header(_first_rows(head), self.name)
        self._down_to_header = head[: header.end]
        self._separator, self._width = header.layout, len(header.cells)
        self._places = wanted.places(header.cells, self.name)
        self._keeps_blank_rows = wanted.keeps_blank_rows
        self._keeps_empty_lines = wanted.keeps_blank_rows and self._width == 1
        self.decimal_mark = "," if self._separator == ";" else "."

    def read(self, limit: SizeLimit) -> RawTable:
        self._measure(limit)
        with ThreadPoolExecutor(pa.cpu_count()) as threads:
            tables, ragged = zip(*threads.map(self._parse, self._pieces()), strict=True)
        columns = dict(zip(self._places, pa.concat_tables(tables).columns, strict=True))
        return RawTable(columns, self.decimal_mark, sum(ragged), self._line_numbers)

    def _stream(self) -> io.BufferedReader:
        return io.BufferedReader(pa.input_stream(self._path, compression_of(self._path)))

    def _measure(self, limit: SizeLimit) -> None:
        """Before any of it is held: a small file can unpack into more than memory holds."""
        stored = self._path.stat().st_size
        limit.enforce(self.name, unpacked_bytes=stored)
        with pa.input_stream(self._path, compression_of(self._path)) as stream:
            is_packed = isinstance(stream, pa.CompressedInputStream)
        if not is_packed and stored <= limit.rows * self._width:  # a cell takes a byte at least
            return
        lines = size = 0
        with self._stream() as stream:
            while block := stream.read(BLOCK_BYTES):
                lines += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
                size += len(block)
                limit.enforce(self.name, lines - 1, size)

    def _blocks(self) -> Iterator[bytes]:
        """The text below the header, cut at line ends."""
        with self._stream() as stream:
            first = stream.read(BLOCK_BYTES)
            first += stream.read() if first.startswith(_UTF16_MARKS) else stream.readline()
            first = _file_as_utf8(first)
            if not first.startswith(self._down_to_header):
                raise InputError(f"{self.name} changed while it was read. Let its export finish.")
            yield first.removeprefix(self._down_to_header)
            while block := stream.read(BLOCK_BYTES):
                yield _without_marks(block + stream.readline())

    def _long_lines_made_ragged(self, block: bytes) -> bytes:
        """Arrow would fail the whole file for one of them."""
        if len(block) <= LONGEST_ROW_BYTES:
            return block
        ragged = f"{SPOILT}{self._separator * self._width}".encode()
        return re.sub(
            rb"[^\r\n]+",
            lambda line: line[0] if len(line[0]) <= LONGEST_ROW_BYTES else ragged,
            block,
        )

    def _pieces(self) -> Iterator[bytes]:
        """Runs of whole rows. From the first odd quote on, a line end may be within a row."""
        quoting = Quoting(self._separator)
        blocks = map(self._long_lines_made_ragged, self._blocks())
        for piece in map(Marks, blocks):
            if not quoting.is_plain(piece):
                piece = Marks(quoting.without_strays(b"".join([piece.text, *blocks]), self._width))
            yield (
                piece.text
                if self._keeps_blank_rows
                else _blank_rows_emptied(piece, self._separator)
            )

    def _parse(self, piece: bytes) -> tuple[pa.Table, int]:
        """The wanted columns, and the count of ragged lines."""
        names = [str(place) for place in range(self._width)]
        ragged: list[None] = []

        def skip(_row: object) -> str:
            ragged.append(None)
            return "skip"

        table = pyarrow.csv.read_csv(
            pa.BufferReader(piece or b"\n"),
            pyarrow.csv.ReadOptions(
                column_names=names, block_size=2 * LONGEST_ROW_BYTES, use_threads=False
            ),
            pyarrow.csv.ParseOptions(
                delimiter=self._separator,
                newlines_in_values=len(piece) > LONGEST_ROW_BYTES,
                ignore_empty_lines=not (self._keeps_empty_lines and piece),
                invalid_row_handler=skip,
            ),
            pyarrow.csv.ConvertOptions(
                include_columns=[names[place] for place in self._places.values()],
                column_types=dict.fromkeys(names, pa.string()),
                check_utf8=False,
            ),
        )
        return table, len(ragged)

    def _line_numbers(self) -> Places:
        """Arrow does not tell line numbers, so a message that needs them reads the file again."""
        csv.field_size_limit(LONGEST_ROW_BYTES)
        lines = (line for p in self._pieces() for line in io.StringIO(p.decode(), newline=""))
        reader = csv.reader(lines, delimiter=self._separator)
        first = len(self._down_to_header.splitlines()) + 1
        rows, ragged, line = [], [], first
        for cells in reader:
            if len(cells) == self._width or (self._keeps_empty_lines and not cells):
                rows.append(line)
            elif cells:
                ragged.append(line)
            line = first + reader.line_num
        return Places("line", np.array(rows, int), np.array(ragged, int))


def _file_as_utf8(start: bytes) -> bytes:
    if start.startswith(_UTF16_MARKS):
        start = start.decode("utf-16", errors="replace").encode()
    return _without_marks(start)


def _without_marks(text: bytes) -> bytes:
    """As UTF-8 without byte order marks, which joined files also have in their middle."""
    return text if text.isascii() else as_utf8(text).replace(codecs.BOM_UTF8, b"")


def _first_rows(text: bytes) -> Iterator[Candidate]:
    """Each of the first lines, as each separator would split it."""
    quotings = {separator: Quoting(separator) for separator in SEPARATORS}
    for line in islice(_LINE.finditer(text), HEADER_WITHIN_LINES):
        for separator, quoting in quotings.items():
            row = quoting.row_at(text, line.start())
            end = next(_LINE.finditer(text, line.start() + len(row))).end()
            yield Candidate(_split(row.decode(), separator), separator, end)


def _split(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []


def _blank_rows_emptied(rows: Marks, separator: str) -> bytes:
    """Spreadsheets save an empty row as a line of separators."""
    if not _may_have_blank_rows(rows, separator):
        return rows.text
    blank = re.compile(rb'\n(?:[%s \t]|""(?=[^"]))+(?![^\r\n])' % re.escape(separator.encode()))
    return blank.sub(b"\n", b"\n" + rows.text)[1:]


def _may_have_blank_rows(rows: Marks, separator: str) -> bool:
    """A look at how each line starts, which spares most files the search."""
    quotes = rows.of(b'"')
    blanks = rows.of(f"{separator} \t".encode()) | quotes & just_before(quotes)
    return bool(np.any(just_after(rows.of(b"\n")) & blanks))
