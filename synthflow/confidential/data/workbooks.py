"""Excel and OpenDocument workbooks. Each cell has a type of its own, so all are given as text."""

import zipfile
from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from synthflow.confidential.data.headers import HEADER_WITHIN_LINES, Candidate, Wanted
from synthflow.confidential.data.limits import SizeLimit
from synthflow.confidential.data.numbers import EITHER_MARK, spelled
from synthflow.confidential.data.quotes import SPOILT
from synthflow.confidential.data.raw import Places, RawTable, Source, damaged, text_column
from synthflow.errors import InputError

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

WORKBOOK_ENDINGS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_BEYOND_THE_CALENDAR = ("OverflowError", "ValueError", "PanicException")
"""What a date or duration out of range raises. Rust's panic is no `Exception`, nor importable."""


class Workbook(Source):
    """Its header cannot be had without its rows, so opening it looks at nothing."""

    decimal_mark = EITHER_MARK

    def __init__(self, path: Path, wanted: Wanted) -> None:
        self.name, self._path, self._wanted = str(path), path, wanted

    def read(self, limit: SizeLimit) -> RawTable:
        from python_calamine import CalamineError, PasswordError

        try:
            limit.enforce(self.name, unpacked_bytes=_unpacked_bytes(self._path))
            return self._read()
        except PasswordError:
            raise InputError(f"{self.name} has a password. Save a copy without one.") from None
        except (CalamineError, zipfile.BadZipFile, NotImplementedError) as error:
            if "Cell limit" not in str(error):
                raise damaged(self.name) from None
        raise InputError(
            f"{self.name} has a sheet that spans more than 100,000,000 cells, the limit. "
            "Clear the cells outside the table, or save it as CSV."
        )

    def _read(self) -> RawTable:
        from python_calamine import CalamineWorkbook, SheetVisibleEnum

        with CalamineWorkbook.from_path(self._path) as book:
            load = lru_cache(1)(partial(book.get_sheet_by_name, load_merged_cells=False))
            first_rows = (
                Candidate(list(map(_as_text, cells)), sheet.name, number)
                for sheet in book.sheets_metadata
                if sheet.visible == SheetVisibleEnum.Visible
                for number, cells in islice(_rows(load(sheet.name)), HEADER_WITHIN_LINES)
            )
            header = self._wanted.find_header(first_rows, self.name)
            sheet = load(header.layout)
        places = self._wanted.places(header.cells, self.name)
        # A blank row is never a patient's: whether it is in the sheet depends on the rows below.
        rows = {
            number: [_as_text(cells[place]) for place in places.values()]
            for number, cells in islice(_rows(sheet), header.end, None)
            if any(str(cell).strip() for cell in cells)
        }
        columns = {k: text_column(row[i] for row in rows.values()) for i, k in enumerate(places)}
        numbers = np.array(list(rows), int)
        return RawTable(columns, self.decimal_mark, find_places=lambda: Places("row", numbers))


def _unpacked_bytes(path: Path) -> int:
    if not zipfile.is_zipfile(path):
        return path.stat().st_size
    with zipfile.ZipFile(path) as archive:
        return sum(part.file_size for part in archive.infolist())


def _rows(sheet: "CalamineSheet") -> Iterator[tuple[int, list[object]]]:
    """Each row, with the number that a spreadsheet shows beside it."""
    if sheet.end is None:
        return
    rows = sheet.iter_rows(preserve_errors=True)
    for number in range(1, sheet.end[0] + 2):
        try:
            cells: list[object] = list(next(rows))
        except BaseException as error:
            if type(error).__name__ not in _BEYOND_THE_CALENDAR:
                raise
            cells = [SPOILT] * sheet.width
        yield number, cells


def _as_text(cell: object) -> str:
    """As a CSV file would hold it, at full precision. An error is its sign, such as `#N/A`."""
    if isinstance(cell, float):
        return spelled(cell)
    if isinstance(cell, datetime):
        return cell.isoformat(" ")
    return str(getattr(cell, "value", cell))
