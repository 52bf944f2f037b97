"""Where the scorecard looks. Its budget is too small for every pair of a wide table's columns."""

from collections.abc import Sequence

import numpy as np

from synthflow.public.arrays import Columns, Floats
from synthflow.public.encoding import count_rows
from synthflow.public.matrices import as_correlation
from synthflow.public.probes import Halves, Links, Predictor
from synthflow.public.schema import NumericColumn, Schema, ValueColumn
from synthflow.public.scorecard import Axis, shown
from synthflow.public.selection import LEAST_PAIRS, head

MOST_LINKED = 12
MOST_FEATURES = 30


class Focus:
    """Ranks columns by their associations in a synthetic table, the target's first."""

    def __init__(
        self, schema: Schema, axes: Sequence[Axis], synthetic: Columns, target: str | None
    ) -> None:
        self._schema, self._axes, self._rows = schema, axes, head(synthetic)
        self._target = None if target is None else list(schema.modelled).index(target)
        columns = schema.modelled.values()
        self._halves = [_halves(*each, synthetic) for each in zip(axes, columns, strict=True)]
        scores = np.column_stack([each.scores(self._rows) for each in self._halves])
        self._strengths = np.abs(as_correlation(scores.T @ scores)) - 2 * np.eye(len(axes))

    def strongest_pairs(self) -> list[tuple[int, int]]:
        """Places of columns. One pair holds the target."""
        strengths = self._strengths.copy()
        if self._target is not None:
            partner = strengths[self._target].argmax()
            strengths[self._target, partner] = strengths[partner, self._target] = 2
        first, second = np.triu_indices(len(strengths), 1)
        best = _greatest(strengths[first, second], LEAST_PAIRS)
        return [(int(first[place]), int(second[place])) for place in best]

    def links(self) -> Links:
        is_target = np.arange(len(self._axes)) == self._target
        chosen = _greatest(self._strengths.max(axis=1) + is_target, MOST_LINKED)
        return Links(tuple(self._halves[place] for place in sorted(chosen)))

    def predictor(self) -> Predictor:
        assert self._target is not None, "only a job with a target asks for its predictor"
        most = min(MOST_FEATURES, len(self._axes) - 1)
        features = [self._axes[i].cells for i in _greatest(self._strengths[self._target], most)]
        cells = self._axes[self._target].cells
        labels = None if isinstance(self._schema.modelled[cells.column], NumericColumn) else cells
        return Predictor.trained_on(self._rows, cells.column, labels, features)


def _greatest(values: Floats, count: int) -> list[int]:
    return np.argsort(-values, kind="stable")[:count].tolist()


def _halves(axis: Axis, column: ValueColumn, synthetic: Columns) -> Halves:
    """As even as can be: high numbers, or the commonest labels, against the rest. A gap is 0."""
    cells = axis.cells
    counts = count_rows([cells], synthetic)[: cells.size - column.nullable]
    ordered = isinstance(column, NumericColumn) or len(counts) <= 2
    order = list(range(len(counts)))[::-1] if ordered else _greatest(counts, len(counts))
    shares = np.cumsum(counts[order]) / max(counts.sum(), 1)
    last = int(np.abs(shares[: max(len(order) - 1, 1)] - 0.5).argmin())
    upper, share = order[: last + 1], shares[last]
    of_cell = np.zeros(cells.size)
    of_cell[: len(counts)] = (np.isin(range(len(counts)), upper) - share) / max(share, 1 - share)
    if isinstance(column, NumericColumn):
        return Halves(cells, of_cell, f"from {shown(column, cells.edges[upper[-1]])}")
    return Halves(cells, of_cell, ", ".join(axis.captions[cell] for cell in upper))
