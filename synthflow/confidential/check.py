"""The curator's own look at how a table is read. Exact, confidential, and never charged."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from synthflow.confidential.data.cells import Flaw, TypedCells, distinct_text
from synthflow.confidential.data.faults import find_faults
from synthflow.confidential.data.raw import RawTable
from synthflow.confidential.data.sources import Data, is_read_with, open_source, read_rows
from synthflow.confidential.data.table import Table
from synthflow.confidential.evaluation.seen import as_seen
from synthflow.confidential.forecast import forecast
from synthflow.confidential.gate import scrubbed
from synthflow.errors import InputError
from synthflow.public.folders import new_file
from synthflow.public.job import Recipe
from synthflow.public.schema import DateColumn, NumericColumn, Schema, ValueColumn
from synthflow.public.studies.folder import releases_around
from synthflow.public.tables import to_arrow, write_table
from synthflow.public.text import counted


@dataclass(frozen=True)
class ColumnFindings:
    name: str
    type: str
    read_as: str
    """The values that the schema allows."""
    gaps: int
    clamped: int
    against_rules: int
    invalid: int


@dataclass(frozen=True)
class Findings:
    """Exact counts from real rows. They are for the curator alone."""

    rows: int
    patients: int
    left_out: int
    """Rows that the repair would leave out."""
    over_max_rows: int
    """Rows beyond their patient's `max_rows`."""
    columns: tuple[ColumnFindings, ...]
    faults: tuple[str, ...]
    """What would stop a run under `on_invalid: stop`, each with its cure."""
    forecast: tuple[str, ...]
    """Whether the table is large enough for the ε, and which columns to complete."""


def check(data: Data, schema: Schema, recipe: Recipe, out: Path | None) -> Findings:
    """`out` takes the real rows as they were read, unless a fault would stop a run."""
    return scrubbed(lambda: _check(data, schema, recipe, out))


def _check(data: Data, schema: Schema, recipe: Recipe, out: Path | None) -> Findings:
    source = open_source(data, schema)
    if out and is_read_with(out, data):
        raise InputError(f"{out} is the table itself, which would be lost. Name another file.")
    if out and (place := releases_around(out.parent)):
        raise InputError(
            f"{place} holds releases, so real rows must not go there. Name another file."
        )
    raw = read_rows(source)
    if not len(raw) + raw.ragged:
        raise InputError(f"{source.name} has no rows. Export the table again.")
    table = Table.typed(raw, schema)
    rows_each = np.bincount(table.patients[table.patients >= 0])
    findings = Findings(
        rows=len(table) + raw.ragged,
        patients=int(np.count_nonzero(rows_each)),
        left_out=int(np.sum(~table.usable)) + raw.ragged,
        over_max_rows=int(np.maximum(rows_each - schema.max_rows, 0).sum()),
        columns=tuple(_summary(k, c, table.cells[k]) for k, c in schema.modelled.items()),
        faults=tuple(f"{source.name}: {fault}" for fault in find_faults(raw, table)),
        forecast=forecast(table, min(recipe.epsilon), recipe.delta),
    )
    if out and (recipe.on_invalid == "repair" or not findings.faults):
        _write_clean(raw, as_seen(table), out)
    return findings


def _summary(name: str, column: ValueColumn, cells: TypedCells) -> ColumnFindings:
    invalid = cells.flaws >= Flaw.UNREADABLE
    return ColumnFindings(
        name=name,
        type=column.type,
        read_as=_read_as(column),
        gaps=int(np.sum(np.isnan(cells.values) & ~invalid)),
        clamped=int(np.sum(cells.flaws == Flaw.CLAMPED)),
        against_rules=int(np.sum(cells.flaws == Flaw.AGAINST_RULE)),
        invalid=int(invalid.sum()),
    )


def _read_as(column: ValueColumn) -> str:
    if not isinstance(column, NumericColumn):
        return "any label" if column.is_open else counted(len(column.labels), "label")
    low, high = (column.show(b) if np.isfinite(b) else "?" for b in (column.min, column.max))
    spelling = f" ({column.format})" if isinstance(column, DateColumn) and column.format else ""
    return f"{low} to {high}{spelling}"


def _write_clean(raw: RawTable, table: Table, out: Path) -> None:
    clean = to_arrow(table.schema, table.where(table.usable).columns)
    for name in [name for name in raw.columns if name not in table.cells]:
        text, which = distinct_text(raw.columns[name])
        real_ids = text.take(which[table.usable]).cast("string")
        listed = name in clean.column_names
        place = clean.column_names.index(name) if listed else 0
        clean = (clean.set_column if listed else clean.add_column)(place, name, real_ids)
    with new_file(out, mode=0o600) as staged:
        write_table([clean], staged)
