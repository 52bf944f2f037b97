"""The curator's own look at how a table is read. Exact, confidential, and never charged."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from synthflow.confidential.data.cells import Flaw, TypedCells, distinct_text
from synthflow.confidential.data.faults import find_faults
from synthflow.confidential.data.raw import RawTable
from synthflow.confidential.data.sources import Data, open_source, read_rows
from synthflow.confidential.data.table import Table
from synthflow.confidential.gate import scrubbed
from synthflow.errors import InputError
from synthflow.public.folders import exists, new_file
from synthflow.public.job import OnInvalid
from synthflow.public.schema import Schema
from synthflow.public.tables import to_arrow, write_table


@dataclass(frozen=True)
class ColumnFindings:
    name: str
    type: str
    gaps: int
    clamped: int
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


def check(data: Data, schema: Schema, on_invalid: OnInvalid, out: Path | None) -> Findings:
    """`out` takes the real rows as they were read, unless a fault would stop a run."""
    return scrubbed(lambda: _check(data, schema, on_invalid, out))


def _check(data: Data, schema: Schema, on_invalid: OnInvalid, out: Path | None) -> Findings:
    source = open_source(data, schema)
    if out and exists(out) and isinstance(data, Path | str) and out.samefile(data):
        raise InputError(f"{out} is the table itself, which would be lost. Name another file.")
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
        columns=tuple(_summary(k, c.type, table.cells[k]) for k, c in schema.modelled.items()),
        faults=tuple(f"{source.name}: {fault}" for fault in find_faults(raw, table)),
    )
    if out and (on_invalid == "repair" or not findings.faults):
        _write_clean(raw, table, out)
    return findings


def _summary(name: str, kind: str, cells: TypedCells) -> ColumnFindings:
    invalid = cells.flaws >= Flaw.UNREADABLE
    gaps, clamped = np.isnan(cells.values) & ~invalid, cells.flaws == Flaw.CLAMPED
    return ColumnFindings(name, kind, int(gaps.sum()), int(clamped.sum()), int(invalid.sum()))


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
