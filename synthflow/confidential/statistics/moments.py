"""Sums over rows' embeddings, on a grid.

Every matrix product here is of whole numbers that doubles hold exactly. A rounding error could
depend on a row's place in the table, and so on which other rows are there.
"""

import math

import numpy as np

from synthflow.confidential.statistics.bundles import bundled
from synthflow.confidential.statistics.statistic import Statistic
from synthflow.public.arrays import Columns, Floats
from synthflow.public.embedding import Embedding, lengths, mixed, shortening
from synthflow.public.groups import Groups

GRID = 2**11
"""Steps to one radius. Sums of 2³⁰ products of such steps are exact."""
LARGEST = 2**19
"""Of a factor in mixing, so that sums over 2¹⁵ columns are exact."""
BUNDLE_CELLS = 512


def vector_sum(embedding: Embedding, rows: Columns) -> Statistic:
    """A row adds its vector."""
    sums = _bounded(embedding, rows).sum(axis=0).astype(np.int64)
    return Statistic(sums, _longest(embedding), embedding.radius / GRID)


def product_sum(embedding: Embedding, rows: Columns) -> Statistic:
    """A row adds its vector's outer product, whose Euclidean size is the squared length."""
    vectors = _bounded(embedding, rows)
    sums = (vectors.T @ vectors).astype(np.int64)
    return Statistic(sums, _longest(embedding) ** 2, (embedding.radius / GRID) ** 2)


def group_sums(groups: Groups, embedding: Embedding, rows: Columns) -> Statistic:
    """A row adds its weighted indicators times its vector: as large as their two lengths."""
    weights = np.rint(groups.weights).astype(np.int64)
    bundles = list(bundled(groups.partitions, rows.__getitem__, BUNDLE_CELLS))
    squares = [
        (each.spread.astype(np.int64) @ weights[each.places] ** 2).take(each.codes)
        for each in bundles
    ]
    # Rounding towards zero lengthens nothing, however heavy the weights are.
    vectors = np.trunc(_bounded(embedding, rows).T * groups.shortening(np.sum(squares, axis=0)))
    sums = np.zeros((len(vectors), len(weights)), np.int64)
    for bundle in bundles:
        codes = bundle.codes.astype(np.intp)
        joint = np.array([np.bincount(codes, values, bundle.size) for values in vectors])
        sums[:, bundle.places] = joint @ bundle.spread
    weighted = (sums * weights).T
    return Statistic(weighted, _longest(embedding) * groups.radius, embedding.radius / GRID)


def length_counts(embedding: Embedding, cuts: Floats, rows: Columns) -> Statistic:
    """A row adds 1 between the two cuts that its vector's full length lies between."""
    steps = np.sort(cuts) * GRID / embedding.radius
    places = np.searchsorted(steps, lengths(_on_grid(embedding, rows)))
    return Statistic(np.bincount(places, minlength=len(cuts) + 1), 1)


def _longest(embedding: Embedding) -> float:
    """Rounding moves each coordinate by at most half a step; one more step covers the division."""
    return GRID + math.sqrt(embedding.mixing.shape[1]) / 2 + 1


def _bounded(embedding: Embedding, rows: Columns) -> Floats:
    vectors = _on_grid(embedding, rows)
    vectors *= shortening(vectors, GRID)
    return np.rint(vectors, out=vectors)


def _on_grid(embedding: Embedding, rows: Columns) -> Floats:
    """(rows, dimensions) unshortened vectors in steps of the grid. Each dimension is contiguous."""
    mixing_step = np.abs(embedding.mixing).max() / LARGEST
    mixing = _make_whole(embedding.mixing / mixing_step)
    scores = embedding.scores(rows)
    scores *= GRID
    _make_whole(scores, min(embedding.reach * GRID, LARGEST))
    vectors = mixed(scores, mixing)
    vectors *= mixing_step / embedding.radius
    return _make_whole(vectors)


def _make_whole(values: Floats, largest: float = LARGEST) -> Floats:
    """In place, which halves the time of a large table."""
    return np.rint(values.clip(-largest, largest, out=values), out=values)
