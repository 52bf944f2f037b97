"""Typing one column's cells. Each distinct cell is read once, by the schema and nothing else."""

from collections import Counter
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from synthflow.confidential.data.dates import holds_dates, read_dates, stored_dates
from synthflow.confidential.data.numbers import is_varied_text, plain_numbers, read_numbers
from synthflow.confidential.data.quotes import SPOILT
from synthflow.public.arrays import Floats, Ints, Mask
from synthflow.public.domains import stand_in
from synthflow.public.schema import (
    BooleanColumn,
    DateColumn,
    LabelColumn,
    NumericColumn,
    ValueColumn,
)
from synthflow.public.schema.columns import BOOLEAN_WORDS
from synthflow.public.schema.conditions import same
from synthflow.public.text import fold

GAP_WORDS = ("", "na", "n/a", "#n/a", "<na>", "nan", "null")


class Flaw(IntEnum):
    """From UNREADABLE on, a cell is invalid."""

    NONE = 0
    CLAMPED = 1
    AGAINST_RULE = 2
    UNREADABLE = 3
    AMBIGUOUS = 4
    UNEXPECTED_GAP = 5


@dataclass(frozen=True, repr=False)
class TypedCells:
    values: Floats
    """NaN for a gap, and for a cell that could not be read."""
    flaws: Ints
    spellings: tuple[str, ...] = ()
    """What the values stand for, in a category whose labels the schema leaves out."""

    def take(self, rows: Ints) -> "TypedCells":
        return TypedCells(self.values.take(rows), self.flaws.take(rows), self.spellings)

    def moved_to(self, values: Floats, flaw: Flaw) -> "TypedCells":
        """Cells that change get the flaw. One that could not be read stays invalid."""
        unread = (self.flaws == Flaw.UNREADABLE) | (self.flaws == Flaw.AMBIGUOUS)
        moved = ~same(values, self.values) & ~unread
        return TypedCells(values, np.where(moved, np.int8(flaw), self.flaws), self.spellings)

    def within(self, column: ValueColumn) -> "TypedCells":
        """The cells of an open column, once its bounds or labels have been found."""
        if isinstance(column, NumericColumn):
            return self.moved_to(self.values.clip(column.min, column.max), Flaw.CLAMPED)
        text = pa.array(self.spellings, pa.string())
        codes = _label_codes(text, read_numbers(text, "."), column)
        or_gap = np.append(np.nan_to_num(codes, nan=stand_in(column)), np.nan)
        return TypedCells(or_gap[np.nan_to_num(self.values, nan=-1).astype(int)], self.flaws)


def read_cells(cells: pa.ChunkedArray, column: ValueColumn, decimal_mark: str) -> TypedCells:
    if isinstance(column, DateColumn):
        if holds_dates(cells.type):
            values = stored_dates(cells, column)
            return _judge_numbers(values, np.isnan(values), column)
    elif isinstance(column, NumericColumn) and _holds_numbers(cells.type):
        values = cells.cast(pa.float64(), safe=False).to_numpy()
        return _judge_numbers(values, np.isnan(values), column)
    elif isinstance(column, NumericColumn) and is_varied_text(cells):
        return _read_mostly_plain(cells, column, decimal_mark)
    elif isinstance(column, LabelColumn) and column.is_open:
        cells = spelled_alike(cells)
    text, which = distinct_text(cells)
    return _read_text(text, column, decimal_mark).take(which)


def _read_mostly_plain(cells: pa.ChunkedArray, column: NumericColumn, mark: str) -> TypedCells:
    """As `_read_text` does, but faster where few numbers repeat."""
    values = plain_numbers(cells, mark)
    odd = np.isnan(values)
    if column.missing:
        odd |= _among(cells, column.missing)
    typed = _judge_numbers(values, odd, column)
    text, which = distinct_text(cells.filter(odd))
    rest = _read_text(text, column, mark).take(which)
    typed.values[odd], typed.flaws[odd] = rest.values, rest.flaws
    return typed


def _read_text(text: pa.Array, column: ValueColumn, decimal_mark: str) -> TypedCells:
    gaps = _among(text, (*GAP_WORDS, *column.missing))
    if isinstance(column, DateColumn):
        values, ambiguous = read_dates(text, column, decimal_mark)
        typed = _judge_numbers(values, gaps, column)
        typed.flaws[ambiguous & ~gaps] = Flaw.AMBIGUOUS
        return typed
    if isinstance(column, NumericColumn):
        values = read_numbers(text, decimal_mark, column.min, column.max)
        return _judge_numbers(values, gaps, column)
    numbers = read_numbers(text, decimal_mark)
    gaps |= _is_gap_code(numbers, column)
    if column.is_open:
        return _as_spelled(text, gaps, column)
    codes = _label_codes(text, numbers, column)
    return _judge(codes, (gaps & np.isnan(codes)) | _among(text, column.missing), column)


def spelled_alike(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """One gap turns a DataFrame's integers into floats, and its booleans into text.

    That must not change how the other patients' labels are spelled.
    """
    if pa.types.is_boolean(cells.type):
        return pc.if_else(cells, "True", "False")
    if not pa.types.is_floating(cells.type):
        return cells
    numbers = cells.cast(pa.float64())
    is_whole = pc.and_(pc.equal(numbers, pc.floor(numbers)), pc.less(pc.abs(numbers), 2.0**63))
    integers = pc.if_else(is_whole, numbers, None).cast(pa.int64())
    return pc.coalesce(integers.cast(pa.string()), cells.cast(pa.string()))


def _as_spelled(text: pa.Array, gaps: Mask, column: LabelColumn) -> TypedCells:
    """Each spelling is a label of its own: merged with another, it could lend that its form."""
    cells = [" ".join(cell.split()) for cell in text.to_pylist()]
    gaps = gaps | np.array([not cell for cell in cells], bool)
    labels = {cell for cell, gap in zip(cells, gaps, strict=True) if not (gap or SPOILT in cell)}
    places = {label: place for place, label in enumerate(sorted(labels))}
    typed = _judge(np.array([places.get(cell, np.nan) for cell in cells], float), gaps, column)
    return replace(typed, spellings=tuple(places))


def patient_numbers(cells: pa.ChunkedArray) -> Ints:
    """Patients numbered as they first appear; -1 where the id is missing."""
    ids, which = plain_ids(cells)
    return pc.dictionary_encode(ids).indices.fill_null(-1).to_numpy().take(which)


def plain_ids(cells: pa.ChunkedArray) -> tuple[pa.Array, Ints]:
    """The distinct cells in one spelling for each id, null if missing, and which each row holds.

    Spellings such as `p7` and `"P7"`, or `007` and `7.0`, are one patient: two would each be
    protected alone.
    """
    text, which = distinct_text(cells)
    ids = pc.utf8_trim(pc.utf8_lower(pc.utf8_normalize(text, "NFKD")), f" '\"{SPOILT}")
    ids = pc.replace_substring_regex(ids, r"^0*([0-9]+)(?:[.,]0*)?$", r"\1")
    return pc.if_else(_among(ids, GAP_WORDS), None, ids), which


def distinct_text(cells: pa.ChunkedArray) -> tuple[pa.Array, Ints]:
    """The distinct cells as trimmed text, and which of them each row holds."""
    text = cells if cells.type == pa.string() else cells.cast(pa.large_string())
    encoded = pc.dictionary_encode(text.fill_null("")).combine_chunks()
    distinct = encoded.dictionary.cast(pa.large_string())
    return pc.utf8_trim_whitespace(distinct), encoded.indices.to_numpy()


def _holds_numbers(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_float64(kind)


def _among(text: pa.Array, words: tuple[str, ...]) -> Mask:
    lowered = pa.array([word.strip().lower() for word in words], text.type)
    return pc.is_in(pc.utf8_lower(text), lowered).to_numpy(zero_copy_only=False)


def _is_gap_code(numbers: Floats, column: ValueColumn) -> Mask:
    codes = pa.array(column.missing, pa.string())
    if isinstance(column, DateColumn):
        return np.isin(numbers, read_dates(codes, column, ".")[0])
    return np.isin(numbers, read_numbers(codes, "."))


def _judge_numbers(values: Floats, gaps: Mask, column: NumericColumn) -> TypedCells:
    gaps = gaps | _is_gap_code(values, column)
    readable = np.isfinite(values) & ((column.type == "number") | (values == np.rint(values)))
    clamped = np.where(readable, values.clip(*column.limits), np.nan)
    typed = _judge(clamped, gaps, column)
    typed.flaws[readable & ~gaps & (clamped != values)] = Flaw.CLAMPED
    return typed


def _judge(values: Floats, gaps: Mask, column: ValueColumn) -> TypedCells:
    flaws = np.where(np.isnan(values), Flaw.UNREADABLE, Flaw.NONE).astype(np.int8)
    flaws[gaps] = Flaw.NONE if column.nullable else Flaw.UNEXPECTED_GAP
    return TypedCells(np.where(gaps, np.nan, values), flaws)


def _label_codes(text: pa.Array, numbers: Floats, column: LabelColumn) -> Floats:
    """The exact label; else the only one that differs by case, or that is the same number."""
    spellings = BOOLEAN_WORDS if isinstance(column, BooleanColumn) else zip(column.labels)
    listed = [(word.strip(), code) for code, words in enumerate(spellings) for word in words]
    words, codes = zip(*listed, strict=True)
    exact = dict(listed)
    by_case = _unambiguous(list(map(fold, words)), codes)
    by_number = _unambiguous(read_numbers(pa.array(words), ".").tolist(), codes)

    def code(cell: str, number: float) -> float:
        unescaped = cell.removeprefix("'")  # our own files guard formulas with an apostrophe
        found = exact.get(cell, exact.get(unescaped, by_case.get(fold(unescaped))))
        return by_number.get(number, np.nan) if found is None else found

    return np.array(list(map(code, text.to_pylist(), numbers.tolist())), float)


def _unambiguous(keys: list[str] | list[float], codes: tuple[int, ...]) -> dict[object, int]:
    counts = Counter(keys)
    return {key: code for key, code in zip(keys, codes, strict=True) if counts[key] == 1}
