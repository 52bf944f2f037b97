"""How far the real answers to COUNT, SUM and AVG lie from the synthetic ones."""

import math

import numpy as np

from synthflow.public.arrays import Columns
from synthflow.public.estimates import Estimate, Graded, Measured, graded, is_precise, ratio
from synthflow.public.guarantee import Record
from synthflow.public.probes import Averages
from synthflow.public.schema import Schema
from synthflow.public.scorecard import Scorecard, Sums

PERCENT_TOLERANCE = 5
SHIFT_TOLERANCE = 0.1
"""In standard deviations: the usual limit under which two groups count as balanced."""


class Average(Record):
    """Of a column's values, each first brought within `caps`."""

    caps: tuple[float, float]
    synthetic: float
    real: Estimate | None
    """None where noise hides it."""
    shift: Graded
    """Real less synthetic, in synthetic standard deviations."""
    sum: Graded


class Queries(Record):
    """COUNT and SUM give real less synthetic, in percent of the synthetic answer."""

    column: str
    count: Graded
    average: Average | None


def compare_queries(schema: Schema, scorecard: Scorecard, synthetic: Columns) -> list[Queries]:
    found, rows, sums = [], scorecard.rows, scorecard.averages
    for (name, column), cells in zip(
        schema.modelled.items(), scorecard.counts.columns, strict=True
    ):
        real = rows
        if column.nullable:
            real = Measured(rows.value - cells[-1], math.hypot(rows.sigma, scorecard.counts.sigma))
        count = int(np.count_nonzero(~np.isnan(synthetic[name])))
        average = _average(sums, name, real, count) if sums and name in sums.probe.columns else None
        found.append(Queries(column=name, count=_in_percent(real, count), average=average))
    return found


def _average(sums: Sums[Averages], name: str, real_count: Measured, count: int) -> Average:
    probe, place = sums.probe, sums.probe.columns.index(name)
    low, high, mean = probe.lows[place], probe.highs[place], probe.means[place]
    excess = Measured(sums.values[place] * probe.units[place], sums.sigma * probe.units[place])
    total = Measured(
        mean * real_count.value + excess.value, math.hypot(mean * real_count.sigma, excess.sigma)
    )
    varies = low < high  # else every real value is capped to the same one, and nothing is learned
    gap = ratio(excess, real_count) if varies else None
    shift = graded(gap and gap.scaled(1 / probe.deviations[place]), SHIFT_TOLERANCE)
    known = gap and (is_precise(gap, SHIFT_TOLERANCE * probe.deviations[place]) or shift.estimate)
    return Average(
        caps=(low, high),
        synthetic=mean,
        real=gap.scaled(1, mean) if gap and known else None,
        shift=shift,
        sum=_in_percent(total, mean * count if varies else 0),
    )


def _in_percent(real: Measured, synthetic: float) -> Graded:
    error = Measured(real.value - synthetic, real.sigma).interval()
    return graded(error.scaled(100 / abs(synthetic)) if synthetic else None, PERCENT_TOLERANCE)
