"""A first schema for a table. Its rows suggest each column's type, and give nothing else."""

import re
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from synthflow.confidential.data.cells import GAP_WORDS, distinct_text
from synthflow.confidential.data.headers import NamedColumns, no_header
from synthflow.confidential.data.numbers import read_numbers
from synthflow.confidential.data.sources import Data, open_columns, read_rows
from synthflow.confidential.gate import scrubbed
from synthflow.public.drafts.draft import Draft, DraftColumn
from synthflow.public.schema.columns import BOOLEAN_WORDS

ROWS_LOOKED_AT = 20_000
MOST = 0.9
"""The share of cells that decides a type, so that a few bad ones do not."""
ENOUGH_TO_SEEM_UNIQUE = 50

_ORIGIN = (
    "Check that the names are the header's, and not a patient's row. "
    "Each type is a guess from the rows: confirm it, and remove its mark. "
    "Whole numbers that are codes, such as 1 for male, are a category."
)
_NAMES_AN_ID = re.compile(
    r"(^|[^a-z])(id|mrn|ssn|seqn)$|^(patient|subject|person|record)[^a-z]*(id|no|nr)?$|^pa?tid$"
)
_NAMES_A_DATE = re.compile(r"(date|dte|[^a-z]dt)$|^date")
_DATE = r"^([0-9]{1,4}[-./ ]([0-9]{1,2}|[a-z]{3,9})[-./ ]|[0-9]{1,2}[a-z]{3})[0-9]{1,4}([ t:,]|$)"
_DAY_NUMBERS = "if day numbers, write `type: date` and `format: sas` or `format: excel`"


def draft_schema(data: Data) -> Draft:
    return scrubbed(lambda: _draft(data))


def _draft(data: Data) -> Draft:
    source = open_columns(data, NamedColumns())
    raw = read_rows(source)
    spread = np.arange(0, len(raw), len(raw) // ROWS_LOOKED_AT + 1)
    cells = {name: _filled(column.take(spread)) for name, column in raw.columns.items()}
    # A name that recurs below itself is a value, which a schema would publish.
    recurring = [pc.index(column, name.lower()).as_py() >= 0 for name, column in cells.items()]
    if any(recurring) or any(re.match(_DATE, name.lower()) for name in cells):
        raise no_header(source.name)
    columns = [
        _column(name, _guess(name, column, raw.decimal_mark), raw.descriptions.get(name, ""))
        for name, column in cells.items()
    ]
    stem = Path(data).name.partition(".")[0] if isinstance(data, Path | str) else ""
    return Draft(re.sub(r"[*?\[\]]", "", stem).strip("-_ ") or "patients", _ORIGIN, columns)


def _filled(cells: pa.ChunkedArray) -> pa.Array:
    """The cells that are not gaps, as lower-case text."""
    text, which = distinct_text(cells)
    lowered = pc.utf8_lower(text).take(which)
    return lowered.filter(pc.invert(pc.is_in(lowered, pa.array([*GAP_WORDS, "."], text.type))))


def _column(name: str, kind: str, description: str) -> DraftColumn:
    may_count_days = kind == "integer" and _NAMES_A_DATE.search(name.lower())
    notes = ["guessed", description, _DAY_NUMBERS if may_count_days else ""]
    return DraftColumn(name, kind, note="; ".join(filter(None, notes)))


def _guess(name: str, cells: pa.Array, decimal_mark: str) -> str:
    if _NAMES_AN_ID.search(re.sub("(?<=[a-z])(?=[A-Z])", "_", name).lower()):
        return "id"
    if not len(cells):
        return "category"
    booleans = pa.array([word for words in BOOLEAN_WORDS for word in words], cells.type)
    if pc.all(pc.is_in(cells, booleans)).as_py():
        return "boolean"
    if _share(cells, _DATE) >= MOST:
        return "datetime" if _share(cells, "[0-9]:[0-9]{2}") > _share(cells, " 00:00") else "date"
    numbers = read_numbers(cells, decimal_mark)
    numbers = numbers[np.isfinite(numbers)]
    is_zero_padded = _share(cells, "^0[0-9]+$") > 1 - MOST
    if len(numbers) >= MOST * len(cells) and not is_zero_padded:
        return "integer" if np.all(numbers == np.rint(numbers)) else "number"
    seems_unique = len(pc.unique(cells)) >= max(MOST * len(cells), ENOUGH_TO_SEEM_UNIQUE)
    return "id" if seems_unique else "category"


def _share(cells: pa.Array, pattern: str) -> float:
    return pc.mean(pc.match_substring_regex(cells, pattern)).as_py()
