"""Completing a schema whose labels or bounds were left to be found with noise."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from synthflow.errors import RunError
from synthflow.public.arrays import Floats, Ints
from synthflow.public.schema import CategoryColumn, LabelColumn, NumericColumn, Schema, ValueColumn
from synthflow.public.schema.rules import demands_of

OTHER = "(other)"
"""The label that stands for all that were too rare to be found."""

LEAST_SHARE, MOST_SHARE = 0.1, 0.3
"""Of a run's budget: where few of its columns are open, and where all are."""
THRESHOLD_SHARE = 0.8
"""Of a category's part. The rest counts the patients whose labels were not found."""
FILLED = 5.0  # in standard deviations of the noise, as is the next
LIKELY_FILLED = 2.0
FINEST_STEP = 2.0**-20
POWERS = 72
"""Enough to reach from the finest step to any bound."""


def rho_per_column(schema: Schema, rho: float) -> float:
    """What each open column gets of a budget."""
    open_columns = len(schema.open_columns)
    share = LEAST_SHARE + (MOST_SHARE - LEAST_SHARE) * open_columns / len(schema.modelled)
    return rho * share / open_columns


@dataclass(frozen=True)
class Octaves:
    """Bins that double in width to each side of the stated bound, or of zero, which has its own."""

    column: NumericColumn

    size = 2 * POWERS + 1

    def codes(self, values: Floats) -> Ints:
        offsets = values - self._anchor
        powers = np.searchsorted(self._reaches, np.abs(offsets)).clip(max=POWERS)
        return POWERS + np.sign(offsets).astype(int) * powers

    def bounded(self, counts: Floats, sigma: float) -> NumericColumn | None:
        """The column with bounds around the bins that noise cannot explain; None if there are none.

        A bin next to those needs less proof, since a tail is expected there.
        """
        filled = np.flatnonzero(counts > FILLED * sigma)
        if not len(filled):
            return None
        likely = np.append(counts > LIKELY_FILLED * sigma, False)
        first, last = filled[0], filled[-1]
        first -= int(first != POWERS and likely[first - 1])
        last += int(last != POWERS and likely[last + 1])
        edges = self._anchor + np.concatenate([-self._reaches[::-1], self._reaches])
        low, high = self.column.snap(edges[[first, last + 1]]).tolist()
        return spanning(self.column, [low, high])

    @property
    def _anchor(self) -> float:
        return next(filter(math.isfinite, (self.column.min, self.column.max, 0)))

    @property
    def _reaches(self) -> Floats:
        """How far from the anchor each bin ends."""
        step = FINEST_STEP if self.column.places is None else 10.0**-self.column.places
        return np.append(0, 2.0 ** (np.arange(POWERS) + math.floor(math.log2(step))))


def spanning(column: NumericColumn, values: Sequence[float]) -> NumericColumn:
    """The column with each bound that it leaves out set to the furthest of the values."""
    low = column.min if math.isfinite(column.min) else min(*values, column.max)
    high = column.max if math.isfinite(column.max) else max(*values, column.min)
    return column.model_copy(update={"min": low, "max": high})


def with_labels(column: CategoryColumn, labels: Sequence[str], other: bool) -> CategoryColumn:
    """With `other`, the last label stands for all that are not listed."""
    values = [label for label in labels if label != OTHER] + [OTHER] * (other or OTHER in labels)
    return column.model_copy(update={"values": tuple(values)})


def stand_in(column: LabelColumn) -> int:
    """The code for a label that was not found: `OTHER`, or where those are few, the commonest."""
    return len(column.labels) - 1 if column.labels[-1] == OTHER else 0


def completed(schema: Schema, found: Mapping[str, ValueColumn]) -> Schema:
    """The schema with the columns that were found, and without the open ones that were not."""
    lost = schema.open_columns.keys() - found.keys()
    if lost == schema.modelled.keys():
        nothing = schema.model_copy(update={"columns": {}})
        raise RunError(
            *lost_column_warnings(schema, nothing), "No column is left. The charge stands."
        )
    kept = {name: column for name, column in schema.columns.items() if name not in lost}
    rules = tuple(filter(None, (rule.among(kept) for rule in schema.rules)))
    stated = schema.model_copy(update={"columns": kept, "rules": rules})
    return stated.model_copy(update={"columns": kept | _with_room_for_rules(stated, found)})


def lost_column_warnings(stated: Schema, used: Schema) -> tuple[str, ...]:
    return tuple(
        f"Column '{name}' is left out: too few patients share its values for them to be found "
        f"with noise. Give it {keys_to_add(column)} in the schema, from the codebook."
        for name, column in stated.open_columns.items()
        if name not in used.columns
    )


def keys_to_add(column: ValueColumn) -> str:
    if not isinstance(column, NumericColumn):
        return "`values`"
    bounds = {"`min`": column.min, "`max`": column.max}
    return " and ".join(key for key, bound in bounds.items() if math.isinf(bound))


def _with_room_for_rules(
    stated: Schema, found: Mapping[str, ValueColumn]
) -> dict[str, ValueColumn]:
    """Found bounds, widened to each value that a rule names and to the max of what they follow."""
    columns = stated.modelled | dict(found)

    def widen(name: str, values: Sequence[float]) -> None:
        as_stated, column = stated.modelled[name], columns[name]
        if isinstance(as_stated, NumericColumn) and isinstance(column, NumericColumn):
            columns[name] = spanning(as_stated, [column.min, column.max, *values])

    demands = demands_of(stated.rules, stated.modelled)
    for name, each in demands.items():
        for condition, value in each.fixed:
            for named, spans in [*condition.spans.items(), (name, [(value, value)])]:
                widen(named, [low for low, high in spans if low == high])
    for name, each in demands.items():
        earlier = [columns[other] for other in each.earlier]
        widen(name, [column.max for column in earlier if isinstance(column, NumericColumn)])
    return columns
