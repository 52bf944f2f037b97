"""Dates as whole numbers since 1970, and the formats in which a table may spell them."""

import re
from datetime import datetime, timedelta

DAY = 86_400
EPOCH = datetime(1970, 1, 1)
FIRST_SECOND = (datetime(1, 1, 1) - EPOCH).total_seconds()
LAST_SECOND = (datetime(9999, 12, 31, 23, 59, 59) - EPOCH).total_seconds()

SERIAL_EPOCHS = {
    "sas": (datetime(1960, 1, 1) - EPOCH).total_seconds(),
    "excel": (datetime(1899, 12, 30) - EPOCH).total_seconds(),
}
"""The formats that count from a day of their own, and that day's second."""

_DIRECTIVES = {
    "%Y": "(?P<year>[0-9]{4})",
    "%y": "(?P<short_year>[0-9]{2})",
    "%m": "(?P<month>1[0-2]|0?[1-9])",
    "%b": "(?P<month_name>[a-z]{3,9})",
    "%B": "(?P<month_name>[a-z]{3,9})",
    "%d": "(?P<day>[12][0-9]|3[01]|0?[1-9])",
    "%H": "(?P<hour>[0-9]{1,2})",
    "%I": "(?P<hour>[0-9]{1,2})",
    "%M": "(?P<minute>[0-9]{2})",
    "%S": "(?P<second>[0-9]{2})",
    "%p": "(?P<half>[ap]m)",
    "%f": "[0-9]+",
    "%z": "(?:z|utc|[+-][0-9]{2}(?::?[0-9]{2})?)",
}
_ANY_TIME = "(?:(?:,? +|[t:]){%H}:{%M}(?::{%S}(?:[.,]{%f})?)? ?{%p}? ?{%z}?)?".format_map(
    _DIRECTIVES
)


def pattern_of(date_format: str) -> str:
    """A regular expression for lower-case cells. A format without a time lets any time follow."""
    parts = re.findall("%.?|[^%]+", date_format)
    if unknown := [part for part in parts if part.startswith("%") and part not in _DIRECTIVES]:
        raise ValueError(f"holds {unknown[0]}. Choose from: {' '.join(_DIRECTIVES)}.")
    pattern = "".join(map(_piece, parts, ["", *parts]))
    if not re.search("<(hour|minute|second|half)>", pattern):
        pattern += _ANY_TIME
    fields = re.findall("<[a-z_]+>", pattern)
    if "year>" not in pattern or len(set(fields)) < len(fields):
        raise ValueError(
            "should be `sas`, `excel`, or a pattern with a year and no part twice, as in "
            '`format: "%d.%m.%Y"`.'
        )
    return f"^{pattern}$"


def _piece(part: str, previous: str) -> str:
    """Where no mark divides two parts, only the leading zero of the second can."""
    if part not in _DIRECTIVES:
        return re.escape(part.lower())
    return _DIRECTIVES[part].replace("0?", "0") if previous in _DIRECTIVES else _DIRECTIVES[part]


def seconds_of(text: str) -> float:
    """A date or time in ISO spelling, by its own clock."""
    try:
        moment = datetime.fromisoformat(text.strip()).replace(tzinfo=None, microsecond=0)
    except ValueError:
        raise ValueError("is not a date. Write it as 2015-12-31.") from None
    return (moment - EPOCH).total_seconds()


def moment_at(seconds: float) -> datetime:
    return EPOCH + timedelta(seconds=seconds)
