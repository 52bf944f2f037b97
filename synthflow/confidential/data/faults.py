"""What is wrong with a table, told to its curator alone: columns, counts and lines, no values."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Self

from numpy.typing import NDArray

from synthflow.confidential.data.cells import Flaw
from synthflow.confidential.data.raw import Places, RawTable
from synthflow.confidential.data.table import Table
from synthflow.errors import InputError
from synthflow.public.arrays import Mask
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
_NO_ID = "empty, but every row needs its patient's id. Fill them, or remove the rows."


@dataclass(frozen=True, repr=False)
class _Tally:
    """How often one fault occurs, and where it first does."""

    count: int = 0
    word: str = ""
    first: tuple[str, ...] = ()

    @classmethod
    def at(cls, word: str, places: NDArray[Any]) -> Self:
        return cls(len(places), word, tuple(map(str, places[:LINES_SHOWN])))

    def __add__(self, later: Self) -> Self:
        first = (*self.first, *later.first)[:LINES_SHOWN]
        return type(self)(self.count + later.count, self.word or later.word, first)

    def shown(self, noun: str) -> str:
        places = ", ".join(self.first) + ", ..." * (self.count > LINES_SHOWN)
        return f"{counted(self.count, noun)} ({self.word}{'s' * (self.count > 1)} {places})"


@dataclass(frozen=True, repr=False)
class Faults:
    """Those of a table's parts add up to the table's."""

    ragged: _Tally
    cells: dict[tuple[str | None, str], _Tally]
    """By column and trouble."""

    @classmethod
    def of(cls, table: Table, ragged: int, find_places: Callable[[], Places]) -> Self:
        places = cache(find_places)

        def tally(rows: Mask) -> _Tally:
            return _Tally.at(places().word, places().of_rows[rows]) if rows.any() else _Tally()

        cells = {(table.schema.patient, _NO_ID): tally(table.patients < 0)}
        for name, column in table.schema.modelled.items():
            flaws = table.cells[name].flaws
            cells[name, _UNREADABLE[column.type]] = tally(flaws == Flaw.UNREADABLE.value)
            cells[name, _NEEDS_FORMAT] = tally(flaws == Flaw.AMBIGUOUS.value)
            cells[name, _NO_GAPS] = tally(flaws == Flaw.UNEXPECTED_GAP.value)
        lines = _Tally.at(places().word, places().of_ragged) if ragged else _Tally()
        return cls(replace(lines, count=ragged), cells)

    def __add__(self, later: Self) -> Self:
        cells = {key: tally + later.cells[key] for key, tally in self.cells.items()}
        return type(self)(self.ragged + later.ragged, cells)

    def __iter__(self) -> Iterator[str]:
        if self.ragged.count:
            yield (
                f"more or fewer cells than the header in {self.ragged.shown('line')}. "
                "Put quotes around cells that hold the separator."
            )
        for (name, trouble), tally in self.cells.items():
            if tally.count:
                verb = "is" if tally.count == 1 else "are"
                yield f"column '{name}': {tally.shown('cell')} {verb} {trouble}"


def find_faults(raw: RawTable, table: Table) -> Faults:
    return Faults.of(table, raw.ragged, raw.places)


def refuse_faults(name: str, raw: RawTable, table: Table, on_invalid: OnInvalid) -> None:
    refuse_unfit(name, table.usable, lambda: find_faults(raw, table), on_invalid)


def refuse_unfit(
    name: str, usable: Mask, find: Callable[[], Faults], on_invalid: OnInvalid
) -> None:
    """Stop for a table that has no rows to use or, unless it is to be repaired, any fault."""
    has_rows = usable.any()
    if (on_invalid == "stop" or not has_rows) and (faults := list(find())):
        repair = "Or use `--on-invalid repair` (`on_invalid: repair` in a job)."
        last = repair if has_rows else "No row is valid as it stands."
        raise InputError(*(f"{name}: {fault}" for fault in faults), last)
    if not has_rows:
        raise InputError(f"{name} has no rows. Export the table again.")
