"""Scoring synthetic tables that any tool made, and that may break the schema."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from synthflow.confidential.data.cells import Flaw, read_cells
from synthflow.confidential.data.raw import RawTable
from synthflow.confidential.data.sources import Data, open_source, read_rows
from synthflow.confidential.evaluation.copies import is_copy
from synthflow.confidential.evaluation.real import RealRows
from synthflow.confidential.evaluation.yardstick import Yardstick
from synthflow.confidential.gate import Reading, scrubbed
from synthflow.errors import InputError
from synthflow.public.arrays import Columns, Floats
from synthflow.public.schema import DateColumn, NumberColumn, NumericColumn, Schema, ValueColumn
from synthflow.public.studies.runs import Cell, Run
from synthflow.public.text import counted

FLATTERED = (
    "With no holdout, predictions were tested on a fifth of the real patients. If the synthetic "
    "table was made from those too, its TSTR figures are flattered. Give a holdout."
)


@dataclass(frozen=True, repr=False)
class _Foreign:
    name: str
    columns: Columns
    invalid: dict[str, int]
    """For each column that has any, the cells that break the schema."""


def score_foreign(
    real: Reading,
    synthetic: Sequence[Data],
    holdout: Data | None,
    schema: Schema,
    target: str | None,
) -> tuple[list[Run], list[str]]:
    """A run for each synthetic table, and what the curator should know about their figures."""

    def score() -> tuple[list[Run], list[str]]:
        rows = RealRows.read(real, holdout, schema, target)
        found = rows.table.schema
        tables = [_read(data, schema, found) for data in synthetic]
        split = rows.split(len(rows))
        # The tool may have seen every real row, so only a given holdout's patients are outsiders.
        attacks = None if holdout is None else split.attacks()
        yardstick = Yardstick(found, rows.table.columns, split.prediction(), attacks)
        runs = [_run(table, i + 1, len(rows), yardstick) for i, table in enumerate(tables)]
        copies = [table.name for table in tables if is_copy(rows.table.columns, table.columns)]
        warnings = [f"{name} is a copy: it holds nearly every real row." for name in copies]
        warnings += [_invalid_warning(table) for table in tables if table.invalid]
        return runs, warnings + [FLATTERED] * (target is not None and holdout is None)

    return scrubbed(score)


def _run(table: _Foreign, repeat: int, size: int, yardstick: Yardstick) -> Run:
    cell = Cell(
        synthesizer="external",
        params={"file": Path(table.name).name},
        epsilon=None,
        size=size,
        repeat=repeat,
        privacy="unknown",
    )
    invalid = {"invalid": sum(table.invalid.values())}
    return Run(cell=cell, scores=yardstick.score_table(table.columns).model_copy(update=invalid))


def _invalid_warning(table: _Foreign) -> str:
    counts = ", ".join(f"{count:,} in '{name}'" for name, count in table.invalid.items())
    return (
        f"{table.name} has cells that break the schema: {counts}. An unlisted label counts as "
        "wrong, a number beyond its bounds as the bound, and other text as a gap."
    )


def _read(data: Data, schema: Schema, seen: Schema) -> _Foreign:
    """It needs no ids, and loses no row: leaving out its worst ones would flatter it."""
    without_ids = schema.model_copy(update={"unit": "row", "columns": schema.modelled})
    source = open_source(data, without_ids)
    raw = read_rows(source)
    if raw.ragged:
        lines = counted(raw.ragged, "line")
        raise InputError(f"{source.name} has {lines} of the wrong length. Export it again.")
    if not len(raw):
        raise InputError(f"{source.name} has no rows. Export the table again.")
    read = {
        name: _as_they_stand(raw, name, column, seen) for name, column in schema.modelled.items()
    }
    return _Foreign(
        source.name,
        {name: values for name, (values, _) in read.items()},
        {name: invalid for name, (_, invalid) in read.items() if invalid},
    )


def _as_they_stand(
    raw: RawTable, name: str, column: ValueColumn, seen: Schema
) -> tuple[Floats, int]:
    """Values, and how many are invalid. Fractions stay, and unlisted labels share a new code."""
    cells = read_cells(raw.columns[name], column, raw.decimal_mark)
    invalid = int(np.count_nonzero(cells.flaws))
    if isinstance(column, DateColumn):
        return cells.values, invalid
    if isinstance(column, NumericColumn):
        any_number = NumberColumn.parse(column.model_dump() | {"type": "number"})
        return read_cells(raw.columns[name], any_number, raw.decimal_mark).values, invalid
    if column.is_open:
        return cells.within(seen.modelled[name]).values, invalid
    return np.where(cells.flaws == Flaw.UNREADABLE, len(column.labels), cells.values), invalid
