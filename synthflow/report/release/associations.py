"""Correlations between columns that are cut in halves, in real rows and in synthetic ones."""

import numpy as np

from synthflow.public.arrays import Columns
from synthflow.public.estimates import (
    Estimate,
    Grade,
    Graded,
    Measured,
    grade_of,
    graded,
    is_precise,
    length,
    ratio,
)
from synthflow.public.guarantee import Record
from synthflow.public.probes import Links, synthetic_sums
from synthflow.public.scorecard import Sums

TOLERANCE = 0.1
TYPICAL_TOLERANCE = 0.05
"""Stricter, since most pairs have no association to get wrong."""


class Association(Record):
    columns: tuple[str, str]
    synthetic: float
    real: Estimate | None
    """None where noise hides both its sign and its size."""
    grade: Grade


class Associations(Record):
    upper_halves: dict[str, str]
    pairs: tuple[Association, ...]
    """Each column with every one before it."""
    typical_error: Graded
    """The root mean square over the pairs, each weighted by its precision."""


def compare_associations(sums: Sums[Links], rows: Measured, synthetic: Columns) -> Associations:
    halves, expected = sums.probe.halves, synthetic_sums(sums.probe, synthetic)
    deviations = [each.scores(synthetic).std() for each in halves]
    scales = np.array([deviations[i] * deviations[j] for i, j in sums.probe.pairs])
    pairs = []
    for place, (i, j) in enumerate(sums.probe.pairs):
        names, scale = (halves[i].cells.column, halves[j].cells.column), scales[place]
        mean = ratio(Measured(sums.values[place], sums.sigma), rows) if scale else None
        found = expected[place] / rows.value / (scale or 1)
        pairs.append(_association(names, found, mean and mean.scaled(1 / scale)))
    weight = rows.value * float(np.linalg.norm(scales))
    typical = length(sums.values - expected, sums.sigma).scaled(1 / weight) if weight else None
    return Associations(
        upper_halves={each.cells.column: each.upper for each in halves},
        pairs=tuple(pairs),
        typical_error=graded(typical, TYPICAL_TOLERANCE),
    )


def _association(columns: tuple[str, str], synthetic: float, real: Estimate | None) -> Association:
    grade = grade_of(real and real.scaled(1, -synthetic), TOLERANCE)
    known = real is not None and (is_precise(real, TOLERANCE) or real.stands_out or grade == "off")
    return Association(
        columns=columns, synthetic=synthetic, real=real if known else None, grade=grade
    )
