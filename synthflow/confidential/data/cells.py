"""Typing one column's cells. Each distinct cell is read once, by the schema and nothing else."""

from collections import Counter
from collections.abc import Sequence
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

    @classmethod
    def joined(cls, parts: Sequence["TypedCells"]) -> "TypedCells":
        spellings = tuple(sorted({spelling for part in parts for spelling in part.spellings}))
        values = np.concatenate([cls._respelled(part, spellings) for part in parts], dtype=float)
        return cls(values, np.concatenate([part.flaws for part in parts]), spellings)

    def take(self, rows: Ints | slice) -> "TypedCells":
        return TypedCells(self.values[rows], self.flaws[rows], self.spellings)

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
        return TypedCells(self._recoded(np.nan_to_num(codes, nan=stand_in(column))), self.flaws)

    def _respelled(self, spellings: tuple[str, ...]) -> Floats:
        """The values as places among more spellings."""
        if not self.spellings:
            return self.values
        return self._recoded(np.asarray(pc.index_in(pa.array(self.spellings), pa.array(spellings))))

    def _recoded(self, of_spelling: Floats) -> Floats:
        return np.append(of_spelling, np.nan)[np.nan_to_num(self.values, nan=-1).astype(int)]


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
    unread = np.isnan(codes)
    return _judge(codes, (gaps & unread) | _among(text, column.missing), column, unread)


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
    codes = np.array([places.get(cell, np.nan) for cell in cells], float)
    return replace(_judge(codes, gaps, column, np.isnan(codes)), spellings=tuple(places))


def distinct_text(cells: pa.ChunkedArray) -> tuple[pa.Array, Ints]:
    """The distinct cells as trimmed text, and which of them each row holds."""
    codable = cells if _is_codable(cells.type) else cells.cast(pa.large_string())
    encoded = pc.dictionary_encode(codable).combine_chunks()
    distinct, which = encoded.dictionary.cast(pa.large_string()), encoded.indices
    if which.null_count:
        which = which.cast(pa.int32()).fill_null(len(distinct))
        distinct = pa.concat_arrays([distinct, pa.array([""], distinct.type)])
    return pc.utf8_trim_whitespace(distinct), which.to_numpy().astype(np.intp)


def _is_codable(kind: pa.DataType) -> bool:
    """Whether cells are equal just if their text is, so that only distinct ones need spelling."""
    tests = pa.types.is_string, pa.types.is_dictionary, pa.types.is_boolean, pa.types.is_integer
    return any(test(kind) for test in tests)


def _holds_numbers(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_float64(kind)


def _among(text: pa.Array, words: tuple[str, ...]) -> Mask:
    lowered = pa.array([word.strip().lower() for word in words], text.type)
    return pc.is_in(pc.utf8_lower(text), lowered).to_numpy(zero_copy_only=False)


def _is_gap_code(numbers: Floats, column: ValueColumn) -> Mask:
    if not column.missing:
        return np.zeros(len(numbers), bool)
    codes = pa.array(column.missing, pa.string())
    if isinstance(column, DateColumn):
        return np.isin(numbers, read_dates(codes, column, ".")[0])
    return np.isin(numbers, read_numbers(codes, "."))


def _judge_numbers(values: Floats, gaps: Mask, column: NumericColumn) -> TypedCells:
    readable = np.isfinite(values)
    # A signalling NaN, such as R's NA, would be treated differently by its place in an array.
    values = np.where(readable, values, np.nan)
    gaps = gaps | _is_gap_code(values, column)
    if column.type != "number":
        readable &= values == np.rint(values)
    clamped = values.clip(*column.limits)
    typed = _judge(clamped, gaps, column, ~readable)
    typed.flaws[readable & ~gaps & (clamped != values)] = Flaw.CLAMPED
    return typed


def _judge(values: Floats, gaps: Mask, column: ValueColumn, unread: Mask) -> TypedCells:
    """It changes `values`. Gaps are common and fall at random, so nothing branches on them."""
    of_gap = Flaw.NONE if column.nullable else Flaw.UNEXPECTED_GAP
    flaws = gaps * np.int8(of_gap) + (unread & ~gaps) * np.int8(Flaw.UNREADABLE)
    values[(gaps | unread) & ~np.isnan(values)] = np.nan
    return TypedCells(values, flaws)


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
