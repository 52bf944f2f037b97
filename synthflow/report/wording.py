"""Figures as text, no more precise than they are known."""

import math
from collections.abc import Sequence

from synthflow.public.estimates import Estimate
from synthflow.public.schema import NumericColumn
from synthflow.public.scorecard import shown

MOST_LISTED = 3
LONGEST_NAME = 60


def rounded(figure: float | None) -> str:
    """To three digits, or to a whole number if that has more."""
    if figure is None:
        return "–"
    return _minus(f"{figure:,.0f}" if abs(figure) >= 99.95 else f"{figure:#.3g}")


def span(estimate: Estimate, signed: bool = False) -> str:
    """The interval, rounded outwards. One that starts at 0 is an upper limit."""
    places = max(_places_for(estimate), 0)
    low, high = _outwards(estimate, places)
    ends = [_minus(f"{end:{'+' * signed},.{places}f}") for end in (low, high)]
    return f"at most {ends[1]}" if low == 0 and not signed else " to ".join(ends)


def value_span(estimate: Estimate, column: NumericColumn) -> str:
    return " to ".join(shown(column, end) for end in _outwards(estimate, _places_for(estimate)))


def value_among(value: float, column: NumericColumn, caps: tuple[float, float]) -> str:
    """A column's value, to four digits of the range that it lies in."""
    return shown(column, round(value, _places(caps[1] - caps[0] or abs(value)) + 3))


def listed(names: Sequence[str]) -> str:
    first = [n if len(n) <= LONGEST_NAME else f"{n[:LONGEST_NAME]}…" for n in names[:MOST_LISTED]]
    more = len(names) - len(first)
    return ", ".join(first) + (f" and {more:,} more" if more else "")


def _outwards(estimate: Estimate, places: int) -> tuple[float, float]:
    step = 10.0**-places
    low, high = math.floor(estimate.low / step), math.ceil(estimate.high / step)
    return round(low * step, places), round(high * step, places)


def _places_for(estimate: Estimate) -> int:
    """Enough decimal places for a digit or two of the interval's width."""
    return _places((estimate.high - estimate.low) / 8)


def _places(size: float) -> int:
    """The decimal place of its first digit."""
    return -math.floor(math.log10(size)) if size > 0 else 0


def _minus(text: str) -> str:
    return text.replace("-", "−")
