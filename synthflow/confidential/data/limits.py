"""How large a table and its cells may be."""

import math
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from synthflow.confidential.data.quotes import SPOILT
from synthflow.errors import InputError

LONGEST_CELL_BYTES = 10_000
CELLS_AT_ONCE = 2**23
"""Enough for the time to go to the rows rather than to the calls."""


@dataclass(frozen=True)
class SizeLimit:
    rows: float = 50_000_000
    unpacked_bytes: float = 4 * 2**30

    def enforce(self, source: str, rows: int = 0, unpacked_bytes: int = 0) -> None:
        cure = "Export fewer patients, or only the schema's columns."
        if rows > self.rows:
            raise InputError(f"{source} has more than {self.rows:,} rows, the limit. {cure}")
        if unpacked_bytes > self.unpacked_bytes:
            size = f"{self.unpacked_bytes / 2**30:g} GiB"
            raise InputError(f"{source} holds more than {size}, the limit. {cure}")


SIZE_LIMIT = SizeLimit()
NO_SIZE_LIMIT = SizeLimit(math.inf, math.inf)
"""For runs whose failure others can see: one patient could tip a table over any limit."""


def rows_at_once(columns: int) -> int:
    return CELLS_AT_ONCE // max(columns, 16)


def with_long_cells_spoilt(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """An overlong cell is one invalid cell, and no reason to refuse the others."""
    if not (pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)):
        return cells
    lengths = pc.binary_length(cells)
    if (pc.max(lengths).as_py() or 0) <= LONGEST_CELL_BYTES:
        return cells
    return pc.if_else(pc.greater(lengths, LONGEST_CELL_BYTES), SPOILT, cells)
