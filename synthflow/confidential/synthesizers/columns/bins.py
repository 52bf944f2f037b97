"""Where the bins of a column lie: first from the schema alone, then from noisy counts."""

import numpy as np

from synthflow.public.arrays import Floats, Ints, Mask
from synthflow.public.schema import NumericColumn, ValueColumn

FEW_VALUES = 32
EVEN_BINS = 8
LOGARITHMIC_STEPS = 0.25 ** np.arange(1, 21)
LEAST_LOGARITHMIC_BINS = 6
SMALLEST_USUAL_VALUE = 0.01
ROWS_PER_PART = 5  # in standard deviations of the noise
MOST_PARTS = 6
MOST_PARTS_OF_WHOLE = 24
MOST_PARTS_OF_LONE_BIN = 200
NEARLY_ALL = 0.9
SPIKE = 5


def first_edges(column: ValueColumn) -> Floats:
    """Even bins, cut logarithmically near zero, since real bounds are often far too wide.

    Zero and both bounds are often point masses, and get bins of their own.
    """
    if not isinstance(column, NumericColumn):
        return np.arange(len(column.labels) + 1) - 0.5
    low, high = column.min, column.max
    anchor = np.clip(0, low, high)
    points = np.array([low, anchor, high])
    halves = _steps(points, column) / 2
    if column.places is not None and high - low < FEW_VALUES * 2 * halves[0]:
        return _on_grid(np.arange(low, high + 3 * halves[0], 2 * halves[0]) - halves[0], column)
    near = (high - low) / EVEN_BINS * LOGARITHMIC_STEPS
    near = near[near > min(near[LEAST_LOGARITHMIC_BINS], SMALLEST_USUAL_VALUE)]
    even = anchor + (high - low) / EVEN_BINS * np.arange(-EVEN_BINS, EVEN_BINS + 1)
    inner = np.concatenate([even, anchor - near, anchor + near])
    inner = inner[
        (low < inner) & (inner < high) & (np.abs(inner[:, None] - points) > halves).all(1)
    ]
    return _on_grid(np.concatenate([inner, points - halves, points + halves]), column)


def refined_edges(edges: Floats, counts: Floats, sigma: float, column: NumericColumn) -> Floats:
    """Split each bin into as many parts as its rows can fill above the noise.

    A spike is likely a point mass, so its roundest value gets a bin of its own.
    """
    share = counts.clip(0) / max(counts.clip(0).sum(), 1)
    most = np.maximum(MOST_PARTS, MOST_PARTS_OF_WHOLE * share)
    most[share > NEARLY_ALL] = MOST_PARTS_OF_LONE_BIN
    parts = np.clip(counts / (ROWS_PER_PART * sigma), 1, most).astype(int)
    sharp = np.flatnonzero(spikes(edges, counts) & (parts > 1) & _divisible(edges, column))
    points = [around_roundest(float(edges[at]), float(edges[at + 1]), column) for at in sharp]
    return np.unique(np.concatenate([split(edges, parts, column), *points]))


def spikes(edges: Floats, counts: Floats) -> Mask:
    """The bins that are far denser than those on both sides."""
    density = np.pad(counts.clip(0) / np.diff(edges), 1)
    return density[1:-1] > SPIKE * np.maximum(density[:-2], density[2:])


def split(edges: Floats, parts: Ints, column: NumericColumn) -> Floats:
    """Cut each bin into equal parts, as far as the column has values to tell apart."""
    parts = np.where(_divisible(edges, column), parts, 1)
    cuts = np.concatenate([place + np.arange(1, k) / k for place, k in enumerate(parts)])
    return np.union1d(edges, _on_grid(np.interp(cuts, np.arange(len(edges)), edges), column))


def around_roundest(low: float, high: float, column: NumericColumn) -> Floats:
    """The edges of a bin for just the value with the fewest digits between these two edges."""
    middle = (low + high) / 2
    value = next(v for digits in range(-15, 400) if low <= (v := round(middle, digits)) <= high)
    return _on_grid(value + _steps(np.array([value]), column) * [-0.5, 0.5], column)


def _divisible(edges: Floats, column: NumericColumn) -> Mask:
    return np.diff(edges) >= 1.5 * _steps(edges[1:], column)


def _steps(values: Floats, column: NumericColumn) -> Floats:
    """The width of a bin that holds just one value, at each of these."""
    if column.places is None:
        return np.abs(values) * 1e-14 + 1e-30
    return np.full(len(values), 10.0**-column.places)


def _on_grid(edges: Floats, column: NumericColumn) -> Floats:
    """Edges moved halfway between two values, where the column's values are evenly spaced."""
    if column.places is None:
        return np.unique(edges)
    return np.unique(np.floor(edges * 10.0**column.places) + 0.5) / 10.0**column.places
