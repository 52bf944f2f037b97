"""Which row of a table is its header, and which of its columns are wanted."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import median, mode
from typing import Protocol

from synthflow.errors import InputError
from synthflow.public.schema import CategoryColumn, Schema
from synthflow.public.text import fold_name, suggest

HEADER_WITHIN_LINES = 100
WIDEST_HEADER = 20_000

_NUMBER_OR_DATE = re.compile(r"[-+.]?[0-9][-+0-9.,:/ TZ]*([;|\t].*)?")


@dataclass(frozen=True, repr=False)
class Candidate:
    """A row that may be the header."""

    cells: Sequence[str]
    layout: str
    """What rows of one table have in common: a separator, or a sheet."""
    end: int
    """Where the rows below it begin."""


class Wanted(Protocol):
    """What a reader is to look for."""

    keeps_blank_rows: bool = False

    def find_header(self, rows: Iterable[Candidate], source: str) -> Candidate: ...

    def places(self, header: Sequence[str], source: str) -> dict[str, int]:
        """Where each wanted column stands in the header."""

    def labels(self, column: str) -> Sequence[str] | None:
        """A category's listed labels, which may be none; None for another column."""
        return None


class SchemaColumns(Wanted):
    """The schema's columns, and the patient's where the schema does not list it."""

    def __init__(self, schema: Schema) -> None:
        self._columns = schema.columns
        self._names = list(schema.columns)
        if schema.patient and fold_name(schema.patient) not in map(fold_name, self._names):
            self._names.append(schema.patient)
        nullable = [name for name, column in schema.modelled.items() if column.nullable]
        self.keeps_blank_rows = nullable == self._names

    def find_header(self, rows: Iterable[Candidate], source: str) -> Candidate:
        """The first row with all the names, or else with most."""
        names = set(map(fold_name, self._names))
        best, most = None, 0
        for row in rows:
            found = len(names.intersection(map(fold_name, row.cells[:WIDEST_HEADER])))
            if found > most:
                best, most = row, found
            if most == len(names):
                break
        if best is None:
            raise InputError(
                f"{source} has no header with the schema's columns ({', '.join(self._columns)}) "
                f"in its first {HEADER_WITHIN_LINES} lines. Export it with a header."
            )
        return best

    def places(self, header: Sequence[str], source: str) -> dict[str, int]:
        """A name matches whatever its letter case and spacing."""
        alike = _places_by_name(header, source)
        places = {
            name: [i for i in alike[fold_name(name)] if header[i] == name] or alike[fold_name(name)]
            for name in self._names
        }
        taken = {place for found in places.values() for place in found}
        # A line that holds few of the names may be a patient's row, so none of it is shown.
        is_header = len(taken) >= max(2, len(places) / 2)
        others = [name for i, name in enumerate(header) if is_header and i not in taken]
        cure = "Add it, or take it out of the schema."
        problems = [
            f"{source} has {len(found)} columns named '{name}'. Rename all but one."
            if found
            else f"{source} has no column '{name}'. {suggest(name, others, otherwise=cure)}"
            for name, found in places.items()
            if len(found) != 1
        ]
        if problems:
            raise InputError(*problems)
        return {name: found[0] for name, found in places.items()}

    def labels(self, column: str) -> Sequence[str] | None:
        listed = self._columns.get(column)
        return listed.labels if isinstance(listed, CategoryColumn) else None


class NamedColumns(Wanted):
    """Every column that has a name. The rows decide the header, so this is for drafts alone."""

    def find_header(self, rows: Iterable[Candidate], source: str) -> Candidate:
        """The first row that is typical of its layout, unless a wider layout has names."""
        rows = list(filter(_filled, rows))
        layouts = defaultdict(list)
        for row in rows:
            layouts[row.layout].append(row)
        starts = sorted(filter(None, map(_first_typical, layouts.values())), key=lambda r: r.end)
        # In a table of one column, no layout has several cells in a row.
        starts = starts or [each[0] for each in layouts.values()]
        choices = [*starts[:1], *filter(_holds_names, starts)]
        header = max(choices, key=lambda row: len(row.cells), default=None)
        if header is None or not _holds_names(header):
            raise no_header(source)
        # A title is short. A wide row above may be the true header, and this one a patient's.
        if any(
            row.end < header.end and _filled(row) > max(len(header.cells) / 2, 1) for row in rows
        ):
            raise no_header(source)
        return header

    def places(self, header: Sequence[str], source: str) -> dict[str, int]:
        named = [places for name, places in _places_by_name(header, source).items() if name]
        if not named:
            raise no_header(source)
        if twice := next((places for places in named if len(places) > 1), None):
            first, second = (place + 1 for place in twice[:2])
            raise InputError(f"{source}: columns {first} and {second} have one name. Rename one.")
        return {" ".join(header[place].split()): place for [place] in named}


def no_header(source: str) -> InputError:
    return InputError(
        f"{source} seems to start with a patient's row, and not with a header. "
        "Export it with a name above each column, and none that is just a number."
    )


def _first_typical(rows: Sequence[Candidate]) -> Candidate | None:
    """The first that is as wide and about as full as most are, which a title is not."""
    width, filled = mode(len(row.cells) for row in rows), median(map(_filled, rows))
    return next((r for r in rows if 1 < len(r.cells) == width and _filled(r) > filled / 2), None)


def _holds_names(row: Candidate) -> bool:
    return not any(_NUMBER_OR_DATE.fullmatch(cell.strip()) for cell in row.cells)


def _filled(row: Candidate) -> int:
    return sum(bool(cell.strip()) for cell in row.cells)


def _places_by_name(header: Sequence[str], source: str) -> defaultdict[str, list[int]]:
    if len(header) > WIDEST_HEADER:
        raise InputError(
            f"{source} has more than {WIDEST_HEADER:,} columns, the limit. Export fewer."
        )
    places = defaultdict(list)
    for place, name in enumerate(header):
        places[fold_name(name)].append(place)
    return places
