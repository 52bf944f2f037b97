"""Ids in one spelling each.

Spellings such as `p7` and `"P7"`, or `007` and `7.0`, are one patient: two would each be
protected alone.
"""

import pyarrow as pa
import pyarrow.compute as pc

from synthflow.confidential.data.cells import GAP_WORDS, spelled_alike
from synthflow.confidential.data.quotes import SPOILT
from synthflow.public.arrays import Ints


def patient_numbers(cells: pa.ChunkedArray) -> Ints:
    """Patients numbered as they first appear; -1 where the id is missing."""
    spellings, which = _distinct(cells)
    ids = _plain(spellings)
    # Where the ids give the spellings back, no two of those are one patient.
    if ids.equals(spellings) or pc.utf8_upper(ids).equals(spellings):
        return which
    return pc.dictionary_encode(ids).indices.fill_null(-1).to_numpy().take(which)


def plain_ids(cells: pa.ChunkedArray) -> tuple[pa.Array, Ints]:
    """The ids that the cells spell, null if missing, and which of them each row holds."""
    spellings, which = _distinct(cells)
    return _plain(spellings), which


def _distinct(cells: pa.ChunkedArray) -> tuple[pa.Array, Ints]:
    text = cells if cells.type == pa.string() else spelled_alike(cells).cast(pa.large_string())
    encoded = pc.dictionary_encode(text.fill_null("")).combine_chunks()
    return encoded.dictionary, encoded.indices.to_numpy()


def _plain(spellings: pa.Array) -> pa.Array:
    """Most are letters and digits without a leading zero, of which only the case can change."""
    is_odd = pc.or_(pc.starts_with(spellings, "0"), pc.invert(pc.ascii_is_alnum(spellings)))
    odd = pc.utf8_normalize(pc.utf8_trim_whitespace(spellings.filter(is_odd)), "NFKD")
    odd = pc.utf8_trim(pc.utf8_lower(odd), f" '\"{SPOILT}")
    odd = pc.replace_substring_regex(odd, r"^0*([0-9]+)(?:[.,]0*)?$", r"\1")
    ids = pc.replace_with_mask(pc.utf8_lower(spellings), is_odd, odd)
    return pc.if_else(pc.is_in(ids, pa.array(GAP_WORDS, ids.type)), None, ids)
