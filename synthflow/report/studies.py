"""The confidential pages of a study and of an evaluation."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from synthflow.public.job import StudyRecipe
from synthflow.public.schema import Schema
from synthflow.public.studies.results import Results
from synthflow.report import curves
from synthflow.report.pages import render


class Figure(NamedTuple):
    key: str
    title: str
    meaning: str
    chart_floor: float | None = None
    """The least error that its chart tells apart; None where it has no chart."""


FIGURES = (
    Figure("avg_rmspe", "AVG, %", "The RMSPE of each numeric column’s mean.", 0.01),
    Figure("histogram_rmspe", "HISTOGRAM, %", "The RMSPE of the counts by label or decile."),
    Figure(
        "tstr_excess",
        "TSTR linear, %",
        "How much more a linear model errs on held-out real rows than one trained on real rows.",
        0.1,
    ),
    Figure("tstr_trees_excess", "TSTR trees, %", "The same for boosted trees."),
    Figure("tv2", "pair distance", "Total variation of two-column tables, from 0 to 1.", 0.001),
    Figure("corr", "correlation", "The mean absolute error of correlations between numbers."),
    Figure("chi2", "χ²", "Chi-squared on each column’s counts, summed. It picks among settings."),
)
COSTS = (
    Figure("seconds", "seconds", "For fitting and sampling."),
    Figure("peak_mb", "MB", "The worker’s peak memory meanwhile."),
)


def study_page(schema: Schema, recipe: StudyRecipe, results: Results) -> str:
    sizes = list(dict.fromkeys(row["size"] for row in results.summary))
    largest = [row for row in results.summary if row["size"] == sizes[0]]
    drawn = {f: curves.curves(largest, f.key, f.chart_floor) for f in FIGURES if f.chart_floor}
    return render(
        "study.html",
        name=schema.name,
        recipe=recipe,
        results=results,
        sizes=sizes,
        figures=_with_values((*FIGURES, *COSTS), results),
        charts={figure: chart for figure, chart in drawn.items() if chart},
        frame=curves,
        synthesizers=list(dict.fromkeys(row["synthesizer"] for row in results.summary)),
        failures=Counter((r["synthesizer"], r["error"]) for r in results.runs if r["error"]),
    )


def evaluation_page(
    schema: Schema, target: str | None, results: Results, warnings: Sequence[str]
) -> str:
    by_column: dict[str, dict[str, float]] = {name: {} for name in schema.modelled}
    for row in results.queries:
        by_column[row["column"]][row["query"]] = row["rmspe"]
    return render(
        "evaluation.html",
        name=schema.name,
        target=target,
        warnings=warnings,
        summary=results.summary[0],
        figures=_with_values(FIGURES, results),
        by_column=by_column,
    )


def _with_values(figures: Sequence[Figure], results: Results) -> list[Figure]:
    return [f for f in figures if any(row[f.key] is not None for row in results.summary)]
