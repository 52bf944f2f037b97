"""Rows as points that are never more than 1 apart, placed by the schema alone."""

import math

import numpy as np

from synthflow.public.arrays import Columns, Floats
from synthflow.public.schema import NumericColumn, Schema, ValueColumn


def to_points(columns: Columns, schema: Schema) -> Floats:
    """(rows, coordinates). Each column has an equal share of the squared distance."""
    blocks = [_block(column, columns[name]) for name, column in schema.modelled.items()]
    return np.hstack(blocks) / math.sqrt(len(blocks))


def from_points(points: Floats, schema: Schema) -> Columns:
    """For each point, wherever it lies, a row near it that the schema allows."""
    columns = schema.modelled
    ends = np.cumsum([_block(column, np.empty(0)).shape[1] for column in columns.values()])
    blocks = np.split(points * math.sqrt(len(columns)), ends[:-1], axis=1)
    return {
        name: column.snap(_values(column, block))
        for (name, column), block in zip(columns.items(), blocks, strict=True)
    }


def _block(column: ValueColumn, values: Floats) -> Floats:
    """One column's coordinates, at most 1 apart. The last marks a gap, where there may be one."""
    is_gap = np.isnan(values)
    if not isinstance(column, NumericColumn):
        codes = np.where(is_gap, len(column.labels), values)
        return (codes[:, None] == np.arange(len(column.labels) + column.nullable)) / math.sqrt(2)
    centred = (values - column.min) / (column.max - column.min or 1) - 0.5
    # A gap lies above the middle of the range, as far from either bound as they are apart.
    block = np.column_stack([np.where(is_gap, 0, centred), is_gap * math.sqrt(0.75)])
    return block[:, : 1 + column.nullable]


def _values(column: ValueColumn, block: Floats) -> Floats:
    if not isinstance(column, NumericColumn):
        codes = block.argmax(axis=1)
        return np.where(codes == len(column.labels), np.nan, codes)
    values = column.min + (block[:, 0] + 0.5) * (column.max - column.min)
    return np.where(column.nullable & (block[:, -1] > math.sqrt(0.75) / 2), np.nan, values)
