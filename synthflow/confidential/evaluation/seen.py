"""Open columns completed from the rows themselves. That is exact, so no release may use it."""

from dataclasses import replace

import numpy as np

from synthflow.confidential.data.cells import TypedCells
from synthflow.confidential.data.table import Table
from synthflow.public import domains
from synthflow.public.arrays import Columns
from synthflow.public.schema import CategoryColumn, NumericColumn, Schema, ValueColumn


def as_seen(table: Table) -> Table:
    """The table under a schema that lists all its labels and spans all its numbers."""
    found = {
        name: _seen_column(column, table.cells[name])
        for name, column in table.schema.open_columns.items()
    }
    return table.within(domains.completed(table.schema, found))


def as_stated(seen: Table, stated: Schema) -> Table:
    """The way back, for a run that must find the labels and bounds with noise."""
    reopened = {
        name: replace(seen.cells[name], spellings=column.labels)
        for name, column in seen.schema.modelled.items()
        if name in stated.open_columns and isinstance(column, CategoryColumn)
    }
    return replace(seen, schema=stated, cells=seen.cells | reopened)


def in_seen_terms(synthetic: Columns, found: Schema, seen: Schema) -> Columns:
    """Such a run's rows with the real table's codes. A column that it lost is all gaps."""
    gaps = np.full(len(next(iter(synthetic.values()))), np.nan)
    rows = {name: synthetic.get(name, gaps) for name in seen.modelled}
    for name, column in found.modelled.items():
        real = seen.modelled[name]
        if isinstance(column, CategoryColumn) and isinstance(real, CategoryColumn):
            cells = TypedCells(rows[name], np.zeros(len(gaps), np.int8), column.labels)
            rows[name] = cells.within(real).values
    return rows


def _seen_column(column: ValueColumn, cells: TypedCells) -> ValueColumn:
    if isinstance(column, CategoryColumn):
        return domains.with_labels(column, cells.spellings, other=True)
    assert isinstance(column, NumericColumn), "a boolean is never open"
    values = cells.values[~np.isnan(cells.values)]
    ends = [float(values.min()), float(values.max())] if len(values) else [0.0]
    return domains.spanning(column, ends)
