"""The root mean square percentage error of Hägermalm and Slavnic (2021), equation 4.1."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from synthflow.public.studies.runs import Query, Scores

RUNS_TO_DROP_EXTREMES = 10
"""The fewest runs from which the paper drops any. From fewer, it would hide most of the error."""


def rmspe(errors: Sequence[float] | Sequence[Sequence[float]]) -> float:
    """Of percentage errors, (runs,) or (runs, answers), less each answer's highest and lowest."""
    ordered = np.sort(errors, axis=0)
    kept = ordered[1:-1] if len(ordered) >= RUNS_TO_DROP_EXTREMES else ordered
    return float(np.sqrt(np.mean(kept**2)))


def by_column(runs: Sequence[Scores], query: Query) -> dict[str, float]:
    """One query's RMSPE on each column, over runs that were scored against the same rows."""
    columns = runs[0].query_errors.get(query, {}) if runs else {}
    return {name: rmspe([run.query_errors[query][name] for run in runs]) for name in columns}


def over_columns(runs: Sequence[Scores], query: Query) -> float | None:
    figures = by_column(runs, query).values()
    return fmean(figures) if figures else None
