"""What each figure of a study is called, and what it means."""

from collections.abc import Sequence
from typing import NamedTuple

from synthflow.public.studies.results import Row


class Figure(NamedTuple):
    key: str
    title: str
    meaning: str
    chart_floor: float | None = None
    """The least value that its chart tells apart; None where it has no chart."""
    is_error: bool = True
    """An error's chart is logarithmic."""


ERRORS = (
    Figure("avg_rmspe", "AVG, %", "The RMSPE of each numeric column’s mean.", 0.01),
    Figure("histogram_rmspe", "HISTOGRAM, %", "The RMSPE of the counts by label or decile.", 0.1),
    Figure(
        "tstr_excess",
        "TSTR linear, %",
        "How much more a linear model errs on held-out real rows than one trained on real rows.",
        0.1,
    ),
    Figure("tstr_trees_excess", "TSTR trees, %", "The same for boosted trees.", 0.1),
    Figure("tv1", "column distance", "Total variation of single columns, from 0 to 1.", 0.001),
    Figure("tv2", "pair distance", "Total variation of two-column tables, from 0 to 1.", 0.001),
    Figure("corr", "correlation", "The mean absolute error of correlations between numbers."),
    Figure("chi2", "χ²", "Chi-squared on each column’s counts, summed. It picks among settings."),
)
ACCURACIES = (
    Figure(
        "auc",
        "AUC",
        "On held-out rows; for a synthesizer, of a linear model on its table.",
        0,
        False,
    ),
    Figure("f1", "F1", "Of the second of two classes, or the mean of more.", 0, False),
    Figure("accuracy", "accuracy", "The share of held-out rows whose class is named.", 0, False),
)
COSTS = (
    Figure("seconds", "seconds", "For fitting and sampling.", 0.001),
    Figure("peak_mb", "memory, MB", "The worker’s peak memory meanwhile.", 1),
)
TITLES = {figure.key: figure.title for figure in ERRORS} | {
    "count_rmspe": "COUNT, %",
    "sum_rmspe": "SUM, %",
    "tv3": "triple distance",
}


def with_values(figures: Sequence[Figure], summary: Sequence[Row]) -> list[Figure]:
    return [figure for figure in figures if any(row[figure.key] is not None for row in summary)]
