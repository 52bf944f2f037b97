"""Measuring a release's scorecard, apart from all that its candidates were fitted to."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from synthflow.confidential.oracle import Oracle
from synthflow.public.accounting import largest_rho
from synthflow.public.arrays import Columns, Floats, length_of
from synthflow.public.estimates import Measured
from synthflow.public.focus import Focus
from synthflow.public.guarantee import Guarantee
from synthflow.public.probes import Averages, Probe
from synthflow.public.schema import NumericColumn, Schema
from synthflow.public.scorecard import Axis, Counts, Scorecard, Sums, choose_axes
from synthflow.public.selection import chi_squared, contested_pairs

SCORECARD_SHARE = 0.1

Asked = TypeVar("Asked", bound=Probe)


def scorecard_shares(schema: Schema, target: str | None) -> dict[str, float]:
    """How the scorecard divides its budget. A part that does not apply leaves more to the rest."""
    several = len(schema.modelled) > 1
    weights = {
        "counts": 44,
        "averages": 16 * bool(numeric_columns(schema)),
        "associations": 18 * several,
        "prediction": 14 * (several and target is not None),
        "repairs": 8,
    }
    return {part: weight / sum(weights.values()) for part, weight in weights.items() if weight}


def spending_shares(oracle: Oracle, target: str | None, guarantee: Guarantee) -> dict[str, float]:
    """Each step's share of a release's budget, given an Oracle that has only taken its census."""
    left = oracle.rho / largest_rho(guarantee.epsilon, guarantee.delta)
    parts = scorecard_shares(oracle.schema, target)
    return {"model": left * (1 - SCORECARD_SHARE), "census": 1 - left} | {
        part: left * SCORECARD_SHARE * share for part, share in parts.items()
    }


def measure_scorecard(
    oracle: Oracle, tables: Sequence[Columns], target: str | None
) -> tuple[Scorecard, Floats]:
    """Spend what the Oracle has left. Also gives each candidate table's chi-squared.

    The counts serve all candidates. The probes are placed by the one with the lowest figure.
    """
    schema = oracle.schema
    rhos = {part: share * oracle.rho for part, share in scorecard_shares(schema, target).items()}
    counts = count_cells(oracle, *place_counts(schema, tables, target), rhos["counts"])
    scores = chi_squared(counts, tables, oracle.census.rows / length_of(tables[0]))
    best = tables[int(scores.argmin())]
    focus = Focus(schema, counts.axes, best, target)

    def summed(part: str, place: Callable[[], Asked]) -> Sums[Asked] | None:
        return sums(oracle, place(), rhos[part]) if part in rhos else None

    repairs = oracle.count_repairs(rhos["repairs"])
    scorecard = Scorecard(
        rows=Measured(oracle.census.rows, oracle.census.sigma),
        counts=counts,
        averages=summed("averages", lambda: Averages.placed_by(best, numeric_columns(schema))),
        links=summed("associations", focus.links),
        prediction=summed("prediction", focus.predictor),
        repairs=repairs.values,
        repairs_sigma=repairs.sigma,
    )
    return scorecard, scores


def place_counts(
    schema: Schema, tables: Sequence[Columns], target: str | None
) -> tuple[tuple[Axis, ...], tuple[tuple[Axis, Axis], ...]]:
    """An axis for each column, and coarser ones for the pairs of columns that matter most."""
    pooled = {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
    axes, coarse = (choose_axes(schema, pooled, coarse) for coarse in (False, True))
    places = (
        contested_pairs(coarse, tables)
        if len(tables) > 1
        else Focus(schema, axes, pooled, target).strongest_pairs()
    )
    return axes, tuple((coarse[i], coarse[j]) for i, j in places)


def count_cells(
    oracle: Oracle, axes: tuple[Axis, ...], pairs: tuple[tuple[Axis, Axis], ...], rho: float
) -> Counts:
    asked = [[axis.cells] for axis in axes] + [[a.cells, b.cells] for a, b in pairs]
    noisy = oracle.count(asked, rho)
    values = tuple(table.values for table in noisy)
    return Counts(axes, values[: len(axes)], pairs, values[len(axes) :], noisy[0].sigma)


def sums(oracle: Oracle, probe: Asked, rho: float) -> Sums[Asked]:
    noisy = oracle.sum_terms(probe, rho)
    return Sums(probe, noisy.values, noisy.sigma)


def numeric_columns(schema: Schema) -> list[str]:
    return [name for name, column in schema.modelled.items() if isinstance(column, NumericColumn)]
