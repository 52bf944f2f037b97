"""Sums over rows' embeddings, on a grid.

Every matrix product here is of whole numbers that doubles hold exactly. A rounding error could
depend on a row's place in the table, and so on which other rows are there.
"""

import math
from collections.abc import Iterator

import numpy as np

from synthflow.confidential.statistics.statistic import Statistic
from synthflow.public.arrays import Columns, Floats
from synthflow.public.embedding import Embedding, lengths, shortened

GRID = 2**11
"""Steps to one radius."""
LARGEST = 2**19
"""Of a factor in a product, so that sums of 2¹⁵ products are exact."""
CHUNK_ROWS = 2**15


def vector_sum(columns: Columns, embedding: Embedding) -> Statistic:
    """A row adds its vector."""
    sums = sum(chunk.sum(axis=0).astype(np.int64) for chunk in _bounded(columns, embedding))
    return Statistic(np.asarray(sums), _longest(embedding), embedding.radius / GRID)


def product_sum(columns: Columns, embedding: Embedding) -> Statistic:
    """A row adds its vector's outer product, whose Euclidean size is the squared length."""
    sums = sum((chunk.T @ chunk).astype(np.int64) for chunk in _bounded(columns, embedding))
    return Statistic(np.asarray(sums), _longest(embedding) ** 2, (embedding.radius / GRID) ** 2)


def length_counts(columns: Columns, embedding: Embedding, cuts: Floats) -> Statistic:
    """A row adds 1 between the two cuts that its vector's full length lies between."""
    places = [
        np.searchsorted(np.sort(cuts) * GRID / embedding.radius, lengths(chunk))
        for chunk in _on_grid(columns, embedding)
    ]
    return Statistic(np.bincount(np.concatenate(places), minlength=len(cuts) + 1), 1)


def _longest(embedding: Embedding) -> float:
    """Rounding moves each coordinate by at most half a step; one more step covers the division."""
    return GRID + math.sqrt(embedding.mixing.shape[1]) / 2 + 1


def _bounded(columns: Columns, embedding: Embedding) -> Iterator[Floats]:
    return (np.rint(shortened(chunk, GRID)) for chunk in _on_grid(columns, embedding))


def _on_grid(columns: Columns, embedding: Embedding) -> Iterator[Floats]:
    """Unshortened vectors in steps of the grid: one chunk of rows at a time, and at least one."""
    mixing_step = np.abs(embedding.mixing).max() / LARGEST
    mixing = _whole(embedding.mixing / mixing_step)
    for start in range(0, max(len(columns[embedding.columns[0]]), 1), CHUNK_ROWS):
        chunk = {name: columns[name][start : start + CHUNK_ROWS] for name in embedding.columns}
        scores = _whole(embedding.within_reach(embedding.scores(chunk)) * GRID)
        yield _whole(scores @ mixing * (mixing_step / embedding.radius))


def _whole(values: Floats) -> Floats:
    return np.rint(values.clip(-LARGEST, LARGEST))
