"""Numbers as people spell them: with either decimal mark, and with thousands set apart."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from synthflow.public.arrays import Floats

_SPACERS = " '’\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}"
_OTHER_MARK = {".": ",", ",": "."}


def read_numbers(
    text: pa.Array, decimal_mark: str, low: float = -np.inf, high: float = np.inf
) -> Floats:
    """Each cell's number, or NaN.

    The file's own decimal mark always reads as one. The other mark before three digits, as in
    `1,234`, can be either; such a cell is read only if just one reading is within the bounds.
    """
    values = _parse(text, decimal_mark, grouped=False)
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


def _parse(text: pa.Array, mark: str, grouped: bool) -> Floats:
    spacer = f"[{_OTHER_MARK[mark]}{_SPACERS}]"
    whole = f"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{spacer}[0-9]{{3}})+)" if grouped else "[0-9]+"
    number = f"^[+-]?(?:{whole}(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][+-]?[0-9]{{1,3}})?$"
    text = pc.if_else(pc.match_substring_regex(text, number), text, None)
    if grouped:
        text = pc.replace_substring_regex(text, spacer, "")
    if mark != ".":
        text = pc.replace_substring(text, mark, ".")
    return text.cast(pa.float64()).to_numpy(zero_copy_only=False, writable=True)
