"""Where a CSV row ends. A stray quote must not swallow the rows of other patients."""

import re

import numpy as np

from synthflow.confidential.data.marks import Marks, between, just_after, just_before

SPOILT = "\N{REPLACEMENT CHARACTER}"
LONGEST_ROW_BYTES = 2**29

_LINE = re.compile(rb"[^\r\n]*")


class Quoting:
    def __init__(self, separator: str) -> None:
        self._separator = separator.encode()
        boundary = re.escape(self._separator) + rb"\r\n"
        inner_quote = rb'(?<=[^%s])"' % boundary

        def quoted_cell(without: bytes) -> bytes:
            return rb'(?<![^%s])"(?:[^"%s]++|"")*+" *+(?![^%s])' % (boundary, without, boundary)

        def row(cell: bytes) -> bytes:
            return rb'(?:[^"\r\n]++|%s|%s)*+(?![^\r\n])' % (cell, inner_quote)

        self._quoted_cell = re.compile(quoted_cell(b""))
        self._quote = re.compile(rb'(%s|%s)|"' % (quoted_cell(b""), inner_quote))
        self._row = re.compile(row(quoted_cell(b"")))
        self._sound_lines = re.compile(rb"(?:%s[\r\n]*+)*+" % row(quoted_cell(rb"\r\n")))

    def row_at(self, text: bytes, start: int) -> bytes:
        """The line that starts here, with the further lines of a quoted cell that runs on."""
        row = _matched(self._row, text, start)
        is_whole = 0 < len(row) <= LONGEST_ROW_BYTES and not self._joins_rows(row)
        return row if is_whole else _matched(_LINE, text, start)

    def is_plain(self, lines: Marks) -> bool:
        """Whether all quotes wrap whole cells of one line, so that each line is a row."""
        if b'"' not in lines.text:
            return True
        quotes = lines.of(b'"')
        quoted = between(quotes)
        # A doubled quote closes one pair and opens the next.
        borders = lines.of(self._separator + b'\r\n"')
        at_border = quoted & just_after(borders) | ~quoted & just_before(borders)
        return not np.any(quotes & ~at_border | quoted & lines.of(b"\r\n"))

    def without_strays(self, body: bytes, width: int) -> bytes:
        """Spoil each cell that opens a quote and does not close it within a row of this width."""
        parts, start = [], 0
        while start < len(body):
            sound = _matched(self._sound_lines, body, start)
            start += len(sound)
            row = self.row_at(body, start)
            if self._width(row) != width:
                row = _matched(_LINE, body, start)
            start += len(row)
            parts += [sound, self._quote.sub(lambda quote: quote[1] or SPOILT.encode(), row)]
        return b"".join(parts)

    def _width(self, row: bytes) -> int:
        return self._quoted_cell.sub(b"", row).count(self._separator) + 1

    def _joins_rows(self, row: bytes) -> bool:
        """Whether a later line is a whole row by itself, and so no part of a cell."""
        width, (first, *later) = self._width(row), row.splitlines()
        return any(
            self._width(line) == width
            and (line.count(b'"') % 2 == 0 or self._width(first) == width)
            for line in later
        )


def _matched(pattern: re.Pattern[bytes], text: bytes, start: int) -> bytes:
    found = pattern.match(text, start)
    return found[0] if found else b""
