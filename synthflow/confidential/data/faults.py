"""What is wrong with a table, told to its curator alone: columns, counts and lines, no values."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from synthflow.confidential.data.cells import Flaw
from synthflow.confidential.data.raw import RawTable
from synthflow.confidential.data.table import Table
from synthflow.errors import InputError
from synthflow.public.arrays import Ints, Mask
from synthflow.public.job import OnInvalid
from synthflow.public.text import counted

LINES_SHOWN = 5

_AMBIGUOUS = "Correct them (a mark before three digits may be ambiguous), or list a code for a gap"
_UNREADABLE = {
    "integer": f"not a whole number. {_AMBIGUOUS} under `missing`.",
    "number": f"not a number. {_AMBIGUOUS} under `missing`.",
    **dict.fromkeys(
        ["date", "datetime"],
        'not a date. Correct them, or say how they are spelled, as in `format: "%d.%m.%Y"`.',
    ),
    "category": "not a listed label. Correct them, or add the label to `values` or `missing`.",
    "boolean": "neither true nor false. Write true/false, yes/no or 1/0.",
}
_NEEDS_FORMAT = (
    "ambiguous: the day or the month may come first, the year may lack its century, or a number "
    'may count from any day. Set a `format`, such as "%d/%m/%Y", "%m/%d/%y", sas or excel.'
)
_NO_GAPS = "empty, and the column allows no gaps. Fill them, or set `nullable: true`."


def refuse_faults(name: str, raw: RawTable, table: Table, on_invalid: OnInvalid) -> None:
    """Stop for a table that has no rows to use or, unless it is to be repaired, any fault."""
    usable = table.usable.any()
    if (on_invalid == "stop" or not usable) and (faults := list(find_faults(raw, table))):
        repair = "Or use `--on-invalid repair` (`on_invalid: repair` in a job)."
        last = repair if usable else "No row is valid as it stands."
        raise InputError(*(f"{name}: {fault}" for fault in faults), last)
    if not usable:
        raise InputError(f"{name} has no rows. Export the table again.")


def find_faults(raw: RawTable, table: Table) -> Iterator[str]:
    places = cache(raw.places)

    def at(numbers: Ints | Sequence[int]) -> str:
        shown = ", ".join(map(str, numbers[:LINES_SHOWN])) + ", ..." * (len(numbers) > LINES_SHOWN)
        return f"({places().word}{'s' * (len(numbers) > 1)} {shown})"

    def in_column(name: str | None, rows: Mask, trouble: str) -> Iterator[str]:
        if count := np.count_nonzero(rows):
            cells = f"{counted(int(count), 'cell')} {at(places().of_rows[rows])}"
            yield f"column '{name}': {cells} {'is' if count == 1 else 'are'} {trouble}"

    if raw.ragged:
        yield (
            f"more or fewer cells than the header in {counted(raw.ragged, 'line')} "
            f"{at(places().of_ragged)}. Put quotes around cells that hold the separator."
        )
    no_id = "empty, but every row needs its patient's id. Fill them, or remove the rows."
    yield from in_column(table.schema.patient, table.patients < 0, no_id)
    for name, column in table.schema.modelled.items():
        flaws = table.cells[name].flaws
        yield from in_column(name, flaws == Flaw.UNREADABLE, _UNREADABLE[column.type])
        yield from in_column(name, flaws == Flaw.AMBIGUOUS, _NEEDS_FORMAT)
        yield from in_column(name, flaws == Flaw.UNEXPECTED_GAP, _NO_GAPS)
