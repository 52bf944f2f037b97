"""Each person's closest row of a table, in a space where every column weighs alike."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from synthflow.public.arrays import Columns, Floats, Ints, chunks
from synthflow.public.schema import NumericColumn, Schema

MOST_LABELS = 50
"""Of a column's labels, only the commonest are told apart."""
CHUNK_ROWS = 2**14
BLOCK = 256
"""Persons at a time, so that their distances to a chunk of rows stay small in memory."""


class Space:
    """Numbers count by their rank among the persons. Two different labels are 1 apart."""

    def __init__(self, schema: Schema, persons: Columns) -> None:
        self._placers = {
            name: _by_rank(persons[name], column.nullable)
            if isinstance(column, NumericColumn)
            else partial(_by_label, common=_commonest(persons[name]))
            for name, column in schema.modelled.items()
        }

    def closest(self, persons: Columns, table: Columns, without: str | None = None) -> Ints:
        """For each person, a row's number. The column `without` is not looked at."""
        points = self._points(persons, without)
        least, found, start = np.full(len(points), np.inf), np.zeros(len(points), int), 0
        for chunk in chunks(table, CHUNK_ROWS):
            rows = self._points(chunk, without)
            for block in np.array_split(np.arange(len(points)), math.ceil(len(points) / BLOCK)):
                scores = _remoteness(points[block], rows)
                places = scores.argmin(axis=1)
                best = scores[np.arange(len(block)), places]
                found[block] = np.where(best < least[block], start + places, found[block])
                least[block] = np.minimum(least[block], best)
            start += len(rows)
        return found

    def closest_other(self, persons: Columns) -> Ints:
        points = self._points(persons)
        scores = _remoteness(points, points)
        np.fill_diagonal(scores, np.inf)
        return scores.argmin(axis=1)

    def distances(self, persons: Columns, table: Columns, rows: Ints) -> Floats:
        """From each person to their row: the root mean square over the columns."""
        apart = self._points(persons) - self._points(taken(table, rows))
        return np.linalg.norm(apart, axis=1) / math.sqrt(len(self._placers))

    def _points(self, rows: Columns, without: str | None = None) -> Floats:
        parts = [place(rows[name]) for name, place in self._placers.items() if name != without]
        return np.hstack(parts, dtype=np.float32)


def taken(table: Columns, rows: Ints) -> Columns:
    return {name: values[rows] for name, values in table.items()}


def _remoteness(points: Floats, rows: Floats) -> Floats:
    """(points, rows) squared distances, less a constant for each point."""
    scores = -2 * points @ rows.T
    scores += np.einsum("ij,ij->i", rows, rows)
    return scores


def _by_rank(values: Floats, nullable: bool) -> Callable[[Floats], Floats]:
    known = values[~np.isnan(values)]
    knots, counts = np.unique(known if len(known) else [0], return_counts=True)
    ranks = (np.cumsum(counts) - counts / 2) / counts.sum()
    return partial(_ranked, knots=knots, ranks=ranks, nullable=nullable)


def _ranked(values: Floats, knots: Floats, ranks: Floats, nullable: bool) -> Floats:
    is_gap = np.isnan(values)
    placed = np.where(is_gap, 0.5, np.interp(values, knots, ranks))
    return np.column_stack([placed, is_gap][: 1 + nullable])


def _commonest(codes: Floats) -> Floats:
    labels, counts = np.unique(np.nan_to_num(codes, nan=-1), return_counts=True)
    return labels[np.argsort(-counts, kind="stable")[:MOST_LABELS]]


def _by_label(codes: Floats, common: Floats) -> Floats:
    flags = np.equal.outer(np.nan_to_num(codes, nan=-1), common)
    return np.column_stack([flags, ~flags.any(axis=1)]) * np.float32(math.sqrt(0.5))
