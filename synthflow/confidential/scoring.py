"""Measuring a release's scorecard, apart from all that its candidates were fitted to."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from synthflow.confidential.oracle import Oracle
from synthflow.public.arrays import Columns, Floats
from synthflow.public.estimates import Measured
from synthflow.public.focus import Focus
from synthflow.public.probes import Averages, Probe
from synthflow.public.schema import NumericColumn, Schema
from synthflow.public.scorecard import Counts, Scorecard, Sums, choose_axes
from synthflow.public.selection import chi_squared, contested_pairs

Asked = TypeVar("Asked", bound=Probe)


def scorecard_shares(schema: Schema, target: str | None) -> dict[str, float]:
    """How the scorecard divides its budget. A part that does not apply leaves more to the rest."""
    several = len(schema.modelled) > 1
    weights = {
        "counts": 44,
        "averages": 16 * bool(_numeric(schema)),
        "associations": 18 * several,
        "prediction": 14 * (several and target is not None),
        "repairs": 8,
    }
    return {part: weight / sum(weights.values()) for part, weight in weights.items() if weight}


def measure_scorecard(
    oracle: Oracle, tables: Sequence[Columns], target: str | None
) -> tuple[Scorecard, Floats]:
    """Spend what the Oracle has left. Also gives each candidate table's chi-squared.

    The counts serve all candidates. The probes are placed by the one with the lowest figure.
    """
    schema = oracle.schema
    rhos = {part: share * oracle.rho for part, share in scorecard_shares(schema, target).items()}
    counts = _count(oracle, tables, target, rhos["counts"])
    scores = chi_squared(counts, tables)
    best = tables[int(scores.argmin())]
    focus = Focus(schema, counts.axes, best, target)

    def summed(part: str, place: Callable[[], Asked]) -> Sums[Asked] | None:
        if part not in rhos:
            return None
        probe = place()
        noisy = oracle.sum_terms(probe, rhos[part])
        return Sums(probe, noisy.values, noisy.sigma)

    repairs = oracle.count_repairs(rhos["repairs"])
    scorecard = Scorecard(
        rows=Measured(oracle.census.rows, oracle.census.sigma),
        counts=counts,
        averages=summed("averages", lambda: Averages.placed_by(best, _numeric(schema))),
        links=summed("associations", focus.links),
        prediction=summed("prediction", focus.predictor),
        repairs=repairs.values,
        repairs_sigma=repairs.sigma,
    )
    return scorecard, scores


def _count(oracle: Oracle, tables: Sequence[Columns], target: str | None, rho: float) -> Counts:
    pooled = {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
    axes, coarse = (choose_axes(oracle.schema, pooled, coarse) for coarse in (False, True))
    places = (
        contested_pairs(coarse, tables)
        if len(tables) > 1
        else Focus(oracle.schema, axes, pooled, target).strongest_pairs()
    )
    pairs = tuple((coarse[i], coarse[j]) for i, j in places)
    asked = [[axis.cells] for axis in axes] + [[a.cells, b.cells] for a, b in pairs]
    noisy = oracle.count(asked, rho)
    values = tuple(table.values for table in noisy)
    return Counts(axes, values[: len(axes)], pairs, values[len(axes) :], noisy[0].sigma)


def _numeric(schema: Schema) -> list[str]:
    return [name for name, column in schema.modelled.items() if isinstance(column, NumericColumn)]
