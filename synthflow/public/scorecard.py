"""The scorecard: noisy counts and sums of the real table, to judge a synthetic one against."""

import itertools
import math
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

import numpy as np

from synthflow.public.arrays import Columns, Floats
from synthflow.public.encoding import Cells
from synthflow.public.estimates import Measured
from synthflow.public.probes import TAIL, Averages, Links, Predictor
from synthflow.public.schema import LabelColumn, NumericColumn, Schema

RANGES = 8
SINGLE_VALUES = 12
RARE = 0.005
"""Of single values, those at either end share a cell until it holds this share of the rows."""
LABELS = 15
COARSE_CELLS = 3

Asked = TypeVar("Asked")


@dataclass(frozen=True, eq=False)
class Axis:
    """A column's cells for the scorecard, with a caption for each."""

    cells: Cells
    captions: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Counts:
    """Tables of noisy real counts."""

    axes: tuple[Axis, ...]
    columns: tuple[Floats, ...]
    """Along each axis."""
    pair_axes: tuple[tuple[Axis, Axis], ...]
    pairs: tuple[Floats, ...]
    sigma: float


@dataclass(frozen=True, eq=False)
class Sums(Generic[Asked]):
    """The noisy sums of a probe's terms over the real rows."""

    probe: Asked
    values: Floats
    sigma: float


@dataclass(frozen=True, eq=False)
class Scorecard:
    rows: Measured
    counts: Counts
    averages: Sums[Averages] | None
    links: Sums[Links] | None
    prediction: Sums[Predictor] | None
    repairs: Floats
    """(columns, 2) noisy counts of invalid cells and of clamped ones."""
    repairs_sigma: float


def centred_on(synthetic: Columns, scorecard: Scorecard, schema: Schema) -> Scorecard:
    """A report reads averages as departures from its own table's, so move them onto this one's."""
    if (sums := scorecard.averages) is None:
        return scorecard
    old, rows, counts = sums.probe, scorecard.rows, scorecard.counts
    new = old.centred_on(synthetic)
    last_cells = dict(zip(schema.modelled, (each[-1] for each in counts.columns), strict=True))
    gaps = np.array([last_cells[name] * schema.modelled[name].nullable for name in old.columns])
    shifts = old.means - new.means
    values = (sums.values * old.units + (rows.value - gaps) * shifts) / new.units
    sigmas = np.hypot(sums.sigma * old.units, np.hypot(rows.sigma, counts.sigma) * shifts)
    return replace(scorecard, averages=Sums(new, values, float(np.max(sigmas / new.units))))


def shown(column: NumericColumn, value: float) -> str:
    """A column's value as text. Every one that a report shows passes through here."""
    return column.show(value)


def choose_axes(schema: Schema, synthetic: Columns, coarse: bool = False) -> tuple[Axis, ...]:
    """Readable cells, placed by synthetic rows, so that placing them costs no budget.

    Coarse ones are for tables of two columns, whose cells would else hold nothing but noise.
    """
    axes = []
    for name, column in schema.modelled.items():
        values = synthetic[name][~np.isnan(synthetic[name])]
        if isinstance(column, NumericColumn):
            cuts = _cuts(column, values if len(values) else np.array([column.min, column.max]))
            axis = _ranges(name, column, _fewer(cuts, values) if coarse else cuts)
        else:
            axis = _labels(name, column, values, COARSE_CELLS if coarse else LABELS)
        axes.append(_with_gaps(axis) if column.nullable else axis)
    return tuple(axes)


def _with_gaps(axis: Axis) -> Axis:
    of_bin = np.append(axis.cells.of_bin[:-1], axis.cells.size)
    return Axis(Cells(axis.cells.column, axis.cells.edges, of_bin), (*axis.captions, "(gap)"))


def _labels(name: str, column: LabelColumn, codes: Floats, limit: int) -> Axis:
    labels = column.labels
    counts = np.bincount(codes.astype(int), minlength=len(labels))
    most = limit if len(labels) > limit + 1 else len(labels)
    kept = np.sort(np.argsort(-counts, kind="stable")[:most])
    of_bin = np.full(len(labels), most)
    of_bin[kept] = np.arange(most)
    captions = [labels[code] for code in kept] + ["(other labels)"] * (most < len(labels))
    return Axis(
        Cells(name, np.arange(len(labels) + 1) - 0.5, np.append(of_bin, 0)), tuple(captions)
    )


def _ranges(name: str, column: NumericColumn, cuts: Floats) -> Axis:
    """Each cell starts at a round number and ends before the next."""
    starts = np.append(column.min, cuts)
    captions = [
        _caption(column, a, b - 1, " to ")
        if column.places == 0
        else _caption(column, a, b, " to <")
        for a, b in itertools.pairwise(starts)
    ]
    captions.append(_caption(column, starts[-1], column.max, " to "))
    cells = Cells(name, np.append(starts, np.inf), np.append(np.arange(len(starts)), 0))
    return Axis(cells, tuple(captions))


def _cuts(column: NumericColumn, values: Floats) -> Floats:
    whole = column.places == 0
    low, high = np.quantile(values, [RARE, 1 - RARE], method="nearest")
    if whole and high - low < SINGLE_VALUES:
        cuts = np.arange(low, high) + 1 if high > low else np.array([low, low + 1])
    else:
        cuts = _round_cuts(values, whole)
    return cuts[(column.min < cuts) & (cuts <= column.max)]


def _fewer(cuts: Floats, values: Floats) -> Floats:
    """The cuts that come nearest to making a few cells of equal size."""
    if len(cuts) < COARSE_CELLS:
        return cuts
    below = np.searchsorted(np.sort(values), cuts)
    wanted = len(values) * np.arange(1, COARSE_CELLS) / COARSE_CELLS
    return np.unique(cuts[np.abs(below - wanted[:, None]).argmin(axis=1)])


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
    return joint.join(shown(column, end) for end in dict.fromkeys((low, high)))
