"""Numbers as people spell them: with either decimal mark, and with thousands set apart."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from synthflow.public.arrays import Floats

EITHER_MARK = "?"
"""The decimal mark of a source that has none of its own."""

_MARK_OR_THOUSANDS = r"^[+-]?[1-9][0-9]{0,2}\.[0-9]{3}$"
_SPACERS = " '’\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}"
_OTHER_MARK = {".": ",", ",": "."}
_SWAPPED_MARKS = bytes.maketrans(b".,", b",.")


def read_numbers(
    text: pa.Array, decimal_mark: str, low: float = -np.inf, high: float = np.inf
) -> Floats:
    """Each cell's number, or NaN.

    The file's own decimal mark always reads as one. The other mark before three digits, as in
    `1,234`, can be either; such a cell is read only if just one reading is within the bounds.
    """
    is_unknown, decimal_mark = decimal_mark == EITHER_MARK, decimal_mark.replace(EITHER_MARK, ".")
    values = _parse(text, decimal_mark, grouped=False)
    if is_unknown:
        values[np.asarray(pc.match_substring_regex(text, _MARK_OR_THOUSANDS))] = np.nan
    odd = np.flatnonzero(np.isnan(values))
    if len(odd):
        rest = pc.replace_substring(text.take(odd), "−", "-")
        own = _parse(rest, decimal_mark, grouped=True)
        other = _parse(rest, _OTHER_MARK[decimal_mark], grouped=True)
        own_fits, other_fits = ((low <= each) & (each <= high) for each in (own, other))
        values[odd] = np.select(
            [np.isnan(other) | (own == other), np.isnan(own), own_fits != other_fits],
            [own, other, np.where(own_fits, own, other)],
            np.nan,
        )
    return values


def is_varied_text(cells: pa.ChunkedArray) -> bool:
    """Whether so few cells repeat that `plain_numbers` saves time. It changes no reading."""
    sample = cells.slice(0, 2000)
    return cells.type == pa.string() and len(pc.unique(sample)) > len(sample) / 2


def plain_numbers(cells: pa.ChunkedArray, decimal_mark: str) -> Floats:
    """The fast way, for cells such as `-70.5`. What it leaves as NaN is for `read_numbers`."""
    parts = [_plain_numbers(chunk, decimal_mark) for chunk in cells.chunks]
    return np.concatenate([np.empty(0), *parts])


def _plain_numbers(text: pa.StringArray, decimal_mark: str) -> Floats:
    _, offsets, data = text.buffers()
    if text.offset or text.null_count or not data or decimal_mark == EITHER_MARK:
        return np.full(len(text), np.nan)
    bounds = np.frombuffer(offsets, np.int32, len(text) + 1)
    # Gaps and words such as `inf` are hidden from Arrow: a number ends in a digit.
    last = np.frombuffer(data, np.uint8).take(bounds[1:] - 1, mode="clip")
    shown = (bounds[1:] > bounds[:-1]) & (last >= ord("0")) & (last <= ord("9"))
    if decimal_mark == ",":
        data = pa.py_buffer(data.to_pybytes().translate(_SWAPPED_MARKS))
    validity = pa.py_buffer(np.packbits(shown, bitorder="little"))
    try:
        numbers = pa.StringArray.from_buffers(len(text), offsets, data, validity).cast(pa.float64())
    except pa.ArrowInvalid:
        return np.full(len(text), np.nan)
    return numbers.to_numpy(zero_copy_only=False)


def spelled(number: float) -> str:
    """Text that reads as this number under either decimal mark."""
    text = repr(number).removesuffix(".0")
    return f"{text}0" if re.match(_MARK_OR_THOUSANDS, text) else text


def _parse(text: pa.Array, mark: str, grouped: bool) -> Floats:
    spacer = f"[{_OTHER_MARK[mark]}{_SPACERS}]"
    whole = f"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{spacer}[0-9]{{3}})+)" if grouped else "[0-9]+"
    number = f"^[+-]?(?:{whole}(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][+-]?[0-9]+)?$"
    text = pc.if_else(pc.match_substring_regex(text, number), text, None)
    if grouped:
        text = pc.replace_substring_regex(text, spacer, "")
    if mark != ".":
        text = pc.replace_substring(text, mark, ".")
    return text.cast(pa.float64()).to_numpy(zero_copy_only=False, writable=True)
