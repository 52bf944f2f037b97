"""COUNT, SUM, AVG and HISTOGRAM on each column, and how wrong an answer to them is."""

from collections.abc import Sequence

import numpy as np

from synthflow.public.arrays import Columns, Floats
from synthflow.public.encoding import Cells
from synthflow.public.studies.runs import Query, QueryErrors

Answers = dict[Query, dict[str, Floats]]
"""By query and column. A histogram has an answer for each cell, and the others have one."""

ROUNDING = 1e-12
"""A sum that is this small beside its terms is 0."""


def answer(columns: Columns, partitions: Sequence[Cells], numeric: Sequence[str]) -> Answers:
    """As in SQL, COUNT, SUM and AVG pass over gaps. The AVG of no values is taken as 0."""
    counts = {
        name: np.array([np.sum(~np.isnan(values))], float) for name, values in columns.items()
    }
    sums = {name: np.array([_sum(columns[name])]) for name in numeric}
    return {
        "count": counts,
        "sum": sums,
        "avg": {name: sums[name] / counts[name].clip(1) for name in numeric},
        "histogram": {cells.column: _histogram(cells, columns) for cells in partitions},
    }


def percentage_errors(true: Answers, found: Answers) -> QueryErrors:
    """An answer whose true value is 0 has no percentage error, and is left out."""
    return {
        query: {
            name: (100 * (found[query][name] - truth)[truth != 0] / truth[truth != 0]).tolist()
            for name, truth in by_column.items()
            if truth.any()
        }
        for query, by_column in true.items()
    }


def _sum(values: Floats) -> float:
    total = float(np.nansum(values))
    return total if abs(total) > ROUNDING * np.nansum(np.abs(values)) else 0.0


def _histogram(cells: Cells, columns: Columns) -> Floats:
    return np.bincount(cells.codes(columns[cells.column]), minlength=cells.size).astype(float)
