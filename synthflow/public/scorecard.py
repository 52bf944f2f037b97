"""The scorecard: noisy counts of the real table, which a synthetic one is judged against."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from synthflow.public.arrays import Columns, Floats
from synthflow.public.encoding import Cells
from synthflow.public.schema import LabelColumn, NumericColumn, Schema

RANGES = 8
SINGLE_VALUES = 12
LABELS = 15
TAIL = 0.02


@dataclass(frozen=True, eq=False)
class Axis:
    """A column's cells for the scorecard, with a caption for each."""

    cells: Cells
    captions: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Scorecard:
    axes: tuple[Axis, ...]
    counts: tuple[Floats, ...]
    """The noisy real counts along each axis."""
    pairs: tuple[tuple[Cells, ...], ...]
    """Two-column tables, measured only where candidates must be told apart."""
    pair_counts: tuple[Floats, ...]
    sigma: float
    repairs: Floats
    """(columns, 2) noisy counts of invalid cells and of clamped ones."""
    repairs_sigma: float


def choose_axes(schema: Schema, synthetic: Columns) -> tuple[Axis, ...]:
    """Readable cells, placed by synthetic rows, so that placing them costs no budget."""
    axes = []
    for name, column in schema.modelled.items():
        values = synthetic[name][~np.isnan(synthetic[name])]
        axis = (
            _ranges(name, column, values)
            if isinstance(column, NumericColumn)
            else _labels(name, column, values)
        )
        axes.append(_with_gaps(axis) if column.nullable else axis)
    return tuple(axes)


def _with_gaps(axis: Axis) -> Axis:
    of_bin = np.append(axis.cells.of_bin[:-1], axis.cells.size)
    return Axis(Cells(axis.cells.column, axis.cells.edges, of_bin), (*axis.captions, "(gap)"))


def _labels(name: str, column: LabelColumn, codes: Floats) -> Axis:
    labels = column.labels
    counts = np.bincount(codes.astype(int), minlength=len(labels))
    most = LABELS if len(labels) > LABELS + 1 else len(labels)
    shown = np.sort(np.argsort(-counts, kind="stable")[:most])
    of_bin = np.full(len(labels), most)
    of_bin[shown] = np.arange(most)
    captions = [labels[code] for code in shown] + ["(other labels)"] * (most < len(labels))
    return Axis(
        Cells(name, np.arange(len(labels) + 1) - 0.5, np.append(of_bin, 0)), tuple(captions)
    )


def _ranges(name: str, column: NumericColumn, values: Floats) -> Axis:
    """Each cell starts at a round number and ends before the next."""
    whole = column.places == 0
    if whole and column.max - column.min < SINGLE_VALUES:
        cuts = np.arange(column.min, column.max) + 1
    else:
        cuts = _round_cuts(values if len(values) else np.array([column.min, column.max]), whole)
    starts = np.append(column.min, cuts[(column.min < cuts) & (cuts <= column.max)])
    captions = [
        _caption(column, a, b - 1, " to ") if whole else _caption(column, a, b, " to <")
        for a, b in itertools.pairwise(starts)
    ]
    captions.append(_caption(column, starts[-1], column.max, " to "))
    cells = Cells(name, np.append(starts, np.inf), np.append(np.arange(len(starts)), 0))
    return Axis(cells, tuple(captions))


def _round_cuts(values: Floats, whole: bool) -> Floats:
    """Evenly spaced over the bulk; by quantiles where one even cell would hold most rows."""
    low, high = np.quantile(values, [TAIL, 1 - TAIL])
    step = max(_round_up((high - low or abs(high) or 1) / RANGES), whole)
    cuts = np.arange(math.floor(low / step) + 1, math.floor(high / step) + 2) * step
    cuts = cuts[: max(len(cuts) - 1, 1)]
    if np.bincount(np.searchsorted(cuts, values, side="right")).max() > len(values) / 2:
        above_lowest = values[values > low]
        if len(above_lowest):
            quantiles = np.quantile(above_lowest, np.arange(RANGES - 1) / (RANGES - 1))
            cuts = np.array([float(f"{quantile:.2g}") for quantile in quantiles])
    return np.unique([float(f"{cut:.12g}") for cut in (np.ceil(cuts) if whole else cuts)])


def _round_up(size: float) -> float:
    power = 10.0 ** math.floor(math.log10(size))
    return next(step * power for step in (1, 2, 5, 10) if step * power >= size * 0.9)


def _caption(column: NumericColumn, low: float, high: float, joint: str) -> str:
    return column.show(low) if low == high else f"{column.show(low)}{joint}{column.show(high)}"
