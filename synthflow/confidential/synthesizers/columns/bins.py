"""Where the bins of a column lie: first from the schema alone, then from noisy counts."""

import numpy as np

from synthflow.public.arrays import Floats, Ints
from synthflow.public.schema import NumericColumn, ValueColumn

FEW_VALUES = 32
EVEN_BINS = 8
LOGARITHMIC_STEPS = 0.25 ** np.arange(1, 21)
LEAST_LOGARITHMIC_BINS = 6
SMALLEST_USUAL_VALUE = 0.01
ROWS_PER_PART = 5  # in standard deviations of the noise
MOST_PARTS = 6
MOST_PARTS_OF_WHOLE = 24


def first_edges(column: ValueColumn) -> Floats:
    """Even bins, cut logarithmically near zero, since real bounds are often far too wide.

    Zero and both bounds are often point masses, and get bins of their own.
    """
    if not isinstance(column, NumericColumn):
        return np.arange(len(column.labels) + 1) - 0.5
    low, high, half = column.min, column.max, _step(column) / 2
    if column.places is not None and high - low < FEW_VALUES * 2 * half:
        return _on_grid(np.arange(low, high + 3 * half, 2 * half) - half, column)
    anchor = np.clip(0, low, high)
    near = (high - low) / EVEN_BINS * LOGARITHMIC_STEPS
    near = near[near > min(near[LEAST_LOGARITHMIC_BINS], SMALLEST_USUAL_VALUE)]
    points = np.array([low, anchor, high])
    even = anchor + (high - low) / EVEN_BINS * np.arange(-EVEN_BINS, EVEN_BINS + 1)
    inner = np.concatenate([even, anchor - near, anchor + near])
    inner = inner[(low + half < inner) & (inner < high - half) & (np.abs(inner - anchor) > half)]
    return _on_grid(np.concatenate([inner, points - half, points + half]), column)


def refined_edges(edges: Floats, counts: Floats, sigma: float, column: NumericColumn) -> Floats:
    """Split each bin into as many parts as its rows can fill above the noise."""
    share = counts.clip(0) / max(counts.clip(0).sum(), 1)
    most = np.maximum(MOST_PARTS, MOST_PARTS_OF_WHOLE * share)
    return split(edges, np.clip(counts / (ROWS_PER_PART * sigma), 1, most).astype(int), column)


def split(edges: Floats, parts: Ints, column: NumericColumn) -> Floats:
    """Cut each bin into equal parts, as far as the column has values to tell apart."""
    parts = np.where(np.diff(edges) < 1.5 * _step(column), 1, parts)
    cuts = np.concatenate([place + np.arange(1, k) / k for place, k in enumerate(parts)])
    return np.union1d(edges, _on_grid(np.interp(cuts, np.arange(len(edges)), edges), column))


def _step(column: NumericColumn) -> float:
    """The width of a bin that holds one value."""
    finest = max(abs(column.min), abs(column.max)) * 1e-14 or 1.0
    return finest if column.places is None else 10.0**-column.places


def _on_grid(edges: Floats, column: NumericColumn) -> Floats:
    """Edges moved halfway between two values, where the column's values are evenly spaced."""
    if column.places is None:
        return np.unique(edges)
    return np.unique(np.floor(edges / _step(column)) + 0.5) * _step(column)
