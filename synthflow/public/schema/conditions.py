"""Conditions on a row, as the `if` of a rule and `sample --where` state them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from synthflow.public.arrays import Columns, Floats, Mask
from synthflow.public.schema.columns import DateColumn, NumericColumn, ValueColumn
from synthflow.public.text import suggest

RANGE_MARK = ".."

Span = tuple[float, float]
"""The values from one to the other, both included. A gap spans from NaN to NaN."""


@dataclass(frozen=True)
class Condition:
    """It holds where each of its columns is within one of that column's spans."""

    spans: dict[str, list[Span]]

    @classmethod
    def parse(cls, wanted: Mapping[str, object], columns: Mapping[str, ValueColumn]) -> Self:
        """Each column takes a value, a range `LOW..HIGH`, None for a gap, or a list of these."""
        spans = {}
        for name, choices in wanted.items():
            column = column_named(name, columns)
            listed = choices if isinstance(choices, list | tuple | set) else [choices]
            if not listed:
                raise ValueError(f"'{name}' has no value. Name one.")
            spans[name] = [_span(name, column, choice) for choice in listed]
        return cls(spans)

    def holds(self, rows: Columns) -> Mask:
        holds = np.ones(len(next(iter(rows.values()))), bool)
        for name, spans in self.spans.items():
            values = np.asarray(rows[name], float)
            holds &= np.any([_within(values, span) for span in spans], axis=0)
        return holds

    def excludes(self, other: Self) -> bool:
        """Whether no row can meet both."""
        return any(
            not any(_overlap(mine, theirs) for mine in spans for theirs in other.spans[name])
            for name, spans in self.spans.items()
            if name in other.spans
        )


def column_named(name: str, columns: Mapping[str, ValueColumn]) -> ValueColumn:
    if name not in columns:
        raise ValueError(f"'{name}' is not a column to synthesize. {suggest(name, columns)}")
    return columns[name]


def allowed_value(name: str, column: ValueColumn, spelled: object) -> float:
    """One value that the column can hold, or NaN for a gap."""
    if spelled is None or spelled == "":
        if not column.nullable:
            raise ValueError(f"'{name}' is never a gap, since it is not `nullable`. Name a value.")
        return math.nan
    value = _value(name, column, str(spelled))
    if isinstance(column, NumericColumn):
        low, high = column.limits
        if not low <= value <= high or (
            column.places is not None and round(value, column.places) != value
        ):
            raise ValueError(f"'{name}' is never {spelled}. Keep to its bounds and decimals.")
    return value


def same(values: Floats, others: Floats | float) -> Mask:
    """Equality under which a gap is a gap."""
    return (values == others) | (np.isnan(values) & np.isnan(others))


def _span(name: str, column: ValueColumn, spelled: object) -> Span:
    start, is_range, end = str(spelled).partition(RANGE_MARK)
    if not (is_range and isinstance(column, NumericColumn)):
        value = allowed_value(name, column, spelled)
        return value, value
    if end and ":" not in end and isinstance(column, DateColumn):
        end = f"{end.strip()} 23:59:59"
    low = _value(name, column, start) if start else -math.inf
    high = _value(name, column, end) if end else math.inf
    if not low <= high:
        raise ValueError(f"'{name}': the range {spelled} is empty. Put the lower end first.")
    return low, high


def _value(name: str, column: ValueColumn, text: str) -> float:
    try:
        return column.value_of(text)
    except ValueError as error:
        raise ValueError(f"'{name}': '{text}' {error}") from None


def _within(values: Floats, span: Span) -> Mask:
    low, high = span
    return np.isnan(values) if math.isnan(low) else (low <= values) & (values <= high)


def _overlap(one: Span, other: Span) -> bool:
    both_gaps = math.isnan(one[0]) and math.isnan(other[0])
    return both_gaps or (one[0] <= other[1] and other[0] <= one[1])
