"""Typing one column's cells. Each distinct cell is read once, by the schema and nothing else."""

from collections import Counter
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from synthflow.confidential.data.numbers import read_numbers
from synthflow.confidential.data.quotes import SPOILT
from synthflow.public.arrays import Floats, Ints, Mask
from synthflow.public.schema import BooleanColumn, LabelColumn, NumericColumn, ValueColumn
from synthflow.public.text import fold

GAP_WORDS = ("", "na", "n/a", "#n/a", "<na>", "nan", "null")
_BOOLEAN_WORDS = (("false", "f", "no", "n", "0"), ("true", "t", "yes", "y", "1"))


class Flaw(IntEnum):
    NONE = 0
    CLAMPED = 1
    UNREADABLE = 2
    UNEXPECTED_GAP = 3


@dataclass(frozen=True, repr=False)
class TypedCells:
    values: Floats
    """NaN for a gap, and for a cell that could not be read."""
    flaws: Ints

    def take(self, rows: Ints) -> "TypedCells":
        return TypedCells(self.values[rows], self.flaws[rows])


def read_cells(cells: pa.ChunkedArray, column: ValueColumn, decimal_mark: str) -> TypedCells:
    if isinstance(column, NumericColumn) and _holds_numbers(cells.type):
        values = cells.cast(pa.float64(), safe=False).to_numpy()
        return _judge_numbers(values, np.isnan(values), column)
    text, which = distinct_text(cells)
    if isinstance(column, NumericColumn):
        values = read_numbers(text, decimal_mark, column.min, column.max)
        return _judge_numbers(values, _among(text, (*GAP_WORDS, *column.missing)), column).take(
            which
        )
    numbers = read_numbers(text, decimal_mark)
    codes = _label_codes(text, numbers, column)
    unlisted_gaps = np.isnan(codes) & (_among(text, GAP_WORDS) | _is_gap_code(numbers, column))
    return _judge(codes, unlisted_gaps | _among(text, column.missing), column).take(which)


def patient_numbers(cells: pa.ChunkedArray) -> Ints:
    """Patients numbered as they first appear; -1 where the id is missing.

    Spellings such as `p7` and `"P7"`, or `007` and `7.0`, are one patient: two would each be
    protected alone.
    """
    text, which = distinct_text(cells)
    ids = pc.utf8_trim(pc.utf8_lower(pc.utf8_normalize(text, "NFKD")), f" '\"{SPOILT}")
    ids = pc.replace_substring_regex(ids, r"^0*([0-9]+)(?:[.,]0*)?$", r"\1")
    numbers = pc.dictionary_encode(ids).indices.to_numpy()
    return np.where(_among(ids, GAP_WORDS), -1, numbers)[which]


def distinct_text(cells: pa.ChunkedArray) -> tuple[pa.Array, Ints]:
    """The distinct cells as trimmed text, and which of them each row holds."""
    text = cells.cast(pa.large_string()).fill_null("")
    encoded = pc.dictionary_encode(text.combine_chunks())
    return pc.utf8_trim_whitespace(encoded.dictionary), encoded.indices.to_numpy()


def _holds_numbers(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_float64(kind)


def _among(text: pa.Array, words: tuple[str, ...]) -> Mask:
    lowered = pa.array([word.strip().lower() for word in words], text.type)
    return pc.is_in(pc.utf8_lower(text), lowered).to_numpy(zero_copy_only=False)


def _is_gap_code(numbers: Floats, column: ValueColumn) -> Mask:
    return np.isin(numbers, read_numbers(pa.array(column.missing, pa.string()), "."))


def _judge_numbers(values: Floats, gaps: Mask, column: NumericColumn) -> TypedCells:
    gaps = gaps | _is_gap_code(values, column)
    readable = np.isfinite(values) & ((column.type == "number") | (values == np.rint(values)))
    clamped = np.where(readable, values.clip(column.min, column.max), np.nan)
    typed = _judge(clamped, gaps, column)
    typed.flaws[readable & ~gaps & (clamped != values)] = Flaw.CLAMPED
    return typed


def _judge(values: Floats, gaps: Mask, column: ValueColumn) -> TypedCells:
    flaws = np.where(np.isnan(values), Flaw.UNREADABLE, Flaw.NONE).astype(np.int8)
    flaws[gaps] = Flaw.NONE if column.nullable else Flaw.UNEXPECTED_GAP
    return TypedCells(np.where(gaps, np.nan, values), flaws)


def _label_codes(text: pa.Array, numbers: Floats, column: LabelColumn) -> Floats:
    """The exact label; else the only one that differs by case, or that is the same number."""
    spellings = _BOOLEAN_WORDS if isinstance(column, BooleanColumn) else zip(column.labels)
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
