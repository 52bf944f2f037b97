"""Dates and times as people spell them. A cell's reading never depends on another cell."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from synthflow.confidential.data.numbers import read_numbers
from synthflow.public.arrays import Floats, Ints, Mask
from synthflow.public.schema import DateColumn
from synthflow.public.schema.columns import LARGEST_BOUND
from synthflow.public.schema.dates import DAY, SERIAL_EPOCHS, pattern_of

ISO = "%Y-%m-%d"
PLAIN_FORMATS = (
    *(ISO, "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y"),
    *("%d%b%Y", "%d-%b-%Y", "%d %b %Y", "%b %d, %Y", "%b %d %Y"),
)
DAY_FIRST = ("%d/%m/%Y", "%d-%m-%Y")
MONTH_FIRST = ("%m/%d/%Y", "%m-%d-%Y")

_NEEDS_FORMAT = r"^(-?[0-9]+([.,][0-9]*)?|[0-9]{1,2}[ ./-]?[0-9a-z]{1,3}[ ./-]?[0-9]{2}( .*)?)$"
"""A bare number, or a date with a year of two digits."""
_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_MONTH_WORDS = [*_MONTHS, *(month[:3] for month in _MONTHS)]
_TICKS = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


def holds_dates(kind: pa.DataType) -> bool:
    return pa.types.is_date(kind) or pa.types.is_timestamp(kind)


def stored_dates(cells: pa.ChunkedArray, column: DateColumn) -> Floats:
    """The values of a date or timestamp column, by the clock of its own time zone."""
    if pa.types.is_date32(cells.type):
        return cells.cast(pa.int32()).cast(pa.float64()).to_numpy() * (DAY // column.step)
    if getattr(cells.type, "tz", None):
        cells = pc.local_timestamp(cells)
    ticks = cells.cast(pa.int64()).fill_null(0).to_numpy()
    values = ticks // (_TICKS[getattr(cells.type, "unit", "ms")] * column.step)
    return np.where(cells.is_null().to_numpy(), np.nan, values)


def read_dates(text: pa.Array, column: DateColumn, decimal_mark: str) -> tuple[Floats, Mask]:
    """Each cell's value or NaN, and the cells that only a `format` could decide."""
    text = pc.utf8_lower(text)
    ambiguous = np.zeros(len(text), bool)
    if column.format is None:
        seconds, ambiguous = _without_format(text)
    elif column.format in SERIAL_EPOCHS:
        unit = column.step if column.format == "sas" else DAY
        numbers = read_numbers(text, decimal_mark)
        counted = np.where(np.abs(numbers) < LARGEST_BOUND, numbers, np.nan) * unit
        # A fraction of a day can fall just short of the second that it stands for.
        seconds = np.floor(counted.round(3)) + SERIAL_EPOCHS[column.format]
        seconds = np.where(np.isnan(seconds), _by_first_fit(text, (ISO,)), seconds)
    else:
        seconds = _by_first_fit(text, (column.format, ISO))
    return np.floor(seconds / column.step), ambiguous


def _without_format(text: pa.Array) -> tuple[Floats, Mask]:
    seconds, ambiguous = _by_first_fit(text, PLAIN_FORMATS), np.zeros(len(text), bool)
    odd = np.flatnonzero(np.isnan(seconds))
    rest = text.take(odd)
    day_first, month_first = _by_first_fit(rest, DAY_FIRST), _by_first_fit(rest, MONTH_FIRST)
    needs_format = pc.match_substring_regex(rest, _NEEDS_FORMAT).to_numpy(zero_copy_only=False)
    ambiguous[odd] = needs_format | (np.abs(day_first - month_first) > 0)
    seconds[odd] = np.where(ambiguous[odd], np.nan, np.fmax(day_first, month_first))
    return seconds, ambiguous


def _by_first_fit(text: pa.Array, formats: tuple[str, ...]) -> Floats:
    seconds = np.full(len(text), np.nan)
    for date_format in formats:
        unread = np.flatnonzero(np.isnan(seconds))
        if not len(unread):
            break
        parts = pc.extract_regex(text.take(unread), pattern_of(date_format))
        seconds[unread[parts.is_valid().to_numpy(zero_copy_only=False)]] = _seconds(
            parts.drop_null()
        )
    return seconds


def _seconds(parts: pa.StructArray) -> Floats:
    """NaN for a moment that does not exist, such as 30 February."""
    fields = dict(zip(parts.type.names, parts.flatten(), strict=True))

    def number(name: str, otherwise: int = 0) -> Floats:
        if name not in fields:
            return np.full(len(parts), float(otherwise))
        return pc.utf8_lpad(fields[name], 1, "0").cast(pa.float64()).to_numpy()

    def place(name: str, words: list[str]) -> Floats:
        found = pc.index_in(fields[name], pa.array(words, fields[name].type))
        return found.cast(pa.float64()).to_numpy(zero_copy_only=False)

    year = number("year") if "year" in fields else 1969 + (number("short_year") - 69) % 100
    is_named = "month_name" in fields
    month = place("month_name", _MONTH_WORDS) % 12 if is_named else number("month", 1) - 1
    hour, minute, second = number("hour"), number("minute"), number("second")
    exists = ~np.isnan(month) & (hour < 24) & (minute < 60) & (second < 60)
    if "half" in fields:
        half = place("half", ["am", "pm"])
        hour = np.where(np.isnan(half), hour, hour % 12 + 12 * half)
    months = ((year - 1970) * 12 + np.nan_to_num(month)).astype(int)
    day = _first_day(months) + number("day", 1) - 1
    exists &= day < _first_day(months + 1)
    return np.where(exists, day * DAY + hour * 3600 + minute * 60 + second, np.nan)


def _first_day(months_since_1970: Ints) -> Ints:
    return months_since_1970.astype("datetime64[M]").astype("datetime64[D]").astype(int)
