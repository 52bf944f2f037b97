"""SAS, SPSS and Stata files, whose headers declare each column's type, format and labels."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from synthflow.confidential.data.headers import Wanted
from synthflow.confidential.data.limits import SizeLimit
from synthflow.confidential.data.raw import RawTable, Source, damaged, text_column
from synthflow.public.text import as_utf8, fold

_DAY_MS = 86_400_000
_CALENDAR_MS = np.array(["0001-01-01", "9999-12-31"], "datetime64[ms]").astype(np.int64)


@dataclass(frozen=True)
class _Clock:
    """How the numbers of a column with one of these display formats count time."""

    formats: str
    origin: str
    step_ms: int
    kind: pa.DataType

    def moments(self, counts: list[float | None]) -> pa.ChunkedArray:
        origin = np.datetime64(self.origin, "ms").astype(np.int64)
        steps = np.array(counts, float).clip(*(_CALENDAR_MS - origin) / self.step_ms)
        since_1970 = pa.array(np.rint(steps * self.step_ms + origin), from_pandas=True)
        return pa.chunked_array([since_1970.cast("int64").cast("timestamp[ms]").cast(self.kind)])


_DATE, _MOMENT = pa.date32(), pa.timestamp("ms")
_SAS_DATES = r"DATE\d|DATE$|DDMMYY|MMDDYY|YYMMDD|MONYY|YYMON|WEEKDAT|WORDDAT|(E|B|IS)8601DA"
_SAS = (
    _Clock(r"DATETIME|DATEAMPM|DTDATE|MDYAMPM|(E|B|IS)8601D[TN]", "1960-01-01", 1000, _MOMENT),
    _Clock(_SAS_DATES, "1960-01-01", _DAY_MS, _DATE),
)
_SPSS = (
    _Clock(r"DATETIME|YMDHMS", "1582-10-14", 1000, _MOMENT),
    _Clock(r"[AEJS]?DATE|MOYR|QYR|WKYR", "1582-10-14", 1000, _DATE),
)
_STATA = (
    _Clock(r"%-?t[cC]", "1960-01-01", 1, _MOMENT),
    _Clock(r"%-?t?d", "1960-01-01", _DAY_MS, _DATE),
)
STATISTICAL_ENDINGS = {
    ".sas7bdat": ("read_sas7bdat", _SAS),
    ".xpt": ("read_xport", _SAS),
    ".sav": ("read_sav", _SPSS),
    ".zsav": ("read_sav", _SPSS),
    ".dta": ("read_dta", _STATA),
}
_DECLARE_THEIR_ENCODING = ("read_sas7bdat", "read_sav")


class StatisticalFile(Source):
    def __init__(self, path: Path, wanted: Wanted) -> None:
        self.name, self._path, self._wanted = str(path), path, wanted
        self._reader, self._clocks = STATISTICAL_ENDINGS[path.suffix.lower()]
        declares = self._reader in _DECLARE_THEIR_ENCODING
        self._encoding = declares and self._load(None, metadataonly=True)[1].file_encoding
        self._header = self._load(metadataonly=True)[1]
        names = self._header.column_names
        places = wanted.places(list(map(self._text, names)), self.name)
        self._stored = {name: names[place] for name, place in places.items()}

    def read(self, limit: SizeLimit) -> RawTable:
        limit.enforce(self.name, self._header.number_rows or 0, self._path.stat().st_size)
        cells = self._load(usecols=list(self._stored.values()))[0]
        titles = self._header.column_names_to_labels
        return RawTable(
            {name: self._column(name, cells[stored]) for name, stored in self._stored.items()},
            descriptions={k: self._text(titles[stored]) for k, stored in self._stored.items()},
        )

    def _load(self, encoding: str | None = "latin1", **options: Any) -> tuple[Any, Any]:
        """ReadStat would fail the file for one bad byte or far-off date, so it converts neither."""
        import pyreadstat

        try:
            return getattr(pyreadstat, self._reader)(
                self._path,
                encoding=encoding,
                disable_datetime_conversion=True,
                output_format="dict",
                **options,
            )
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError):
            raise damaged(self.name) from None

    def _text(self, as_latin1: str | None) -> str:
        stored = (as_latin1 or "").encode("latin-1")
        return (
            stored.decode(self._encoding, "replace") if self._encoding else as_utf8(stored).decode()
        )

    def _column(self, name: str, cells: list[Any]) -> pa.ChunkedArray:
        stored = self._stored[name]
        kind = self._header.readstat_variable_types[stored]
        display = self._header.original_variable_types[stored] or ""
        labels = self._header.variable_value_labels.get(stored, {})
        if listed := self._listed_labels(labels, self._wanted.labels(name)):
            return text_column(listed.get(cell, cell) for cell in cells)
        if kind == "string":
            return text_column(map(cache(self._text), cells))
        if clock := next((each for each in self._clocks if re.match(each.formats, display)), None):
            return clock.moments(cells)
        # A single-precision 70.1 must stay so, or it would be read as 70.09999847.
        numbers = np.array(cells, np.float32 if kind == "float" else float)
        return pa.chunked_array([pa.array(numbers, from_pandas=True)])

    def _listed_labels(
        self, labels: Mapping[Any, str], listed: Sequence[str] | None
    ) -> dict[Any, str]:
        """The file's labels by code, if the schema lists those and not the codes."""
        in_schema = set(map(fold, listed or ()))
        codes = {fold(str(code).removesuffix(".0")) for code in labels}
        decoded = {code: self._text(label) for code, label in labels.items()}
        by_label = in_schema.intersection(map(fold, decoded.values())) - codes
        # Codes were often given out by the rows, so an open category must never publish them.
        return decoded if by_label or listed == () else {}
