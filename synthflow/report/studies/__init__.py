"""The confidential reports of a study and of an evaluation."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from synthflow.public.accounting import DEFAULT_DELTA
from synthflow.public.job import StudyRecipe
from synthflow.public.schema import Schema
from synthflow.public.studies.folder import Report
from synthflow.public.studies.results import Results, Row
from synthflow.public.text import counted
from synthflow.public.train_job import TrainJob
from synthflow.report.pages import render
from synthflow.report.studies.advice import advise, limits_of
from synthflow.report.studies.curves import curves
from synthflow.report.studies.figures import ACCURACIES, COSTS, ERRORS, TITLES, with_values
from synthflow.report.studies.leaks import Attacked, attacked
from synthflow.report.wording import rounded


def study_report(schema: Schema, recipe: StudyRecipe, results: Results) -> Report:
    sizes = list(dict.fromkeys(row["size"] for row in results.summary))
    of_learners = isinstance(recipe, TrainJob)
    errors = [each for each in ERRORS if each.key == "tstr_excess"] if of_learners else ERRORS
    figures = with_values((*ACCURACIES, *errors, *COSTS), results.summary)
    limits = {} if of_learners else limits_of(recipe, results)
    advice = [each for size in sizes if not of_learners and (each := advise(recipe, results, size))]
    attacks = attacked(results.summary, recipe.delta)
    page = render(
        "study.html",
        name=schema.name,
        recipe=recipe,
        of_learners=of_learners,
        results=results,
        figures=figures,
        titles=TITLES,
        advice=advice,
        attacks=attacks,
        plots={
            size: {
                f: plot for f in figures if (plot := curves(results, size, f, limits.get(f.key)))
            }
            for size in sizes
        },
        by_column=_by_column([row for row in results.queries if row["size"] == sizes[0]]),
        synthesizers=list(dict.fromkeys(row["synthesizer"] for row in results.summary)),
        failures=Counter((r["synthesizer"], r["error"]) for r in results.runs if r["error"]),
    )
    findings = {f"{each.size:,} rows": each.sentence for each in advice} | _attack_finding(attacks)
    return Report(page, f"Study of {schema.name}", findings, {"advice": advice, "attacks": attacks})


def evaluation_report(
    schema: Schema, target: str | None, results: Results, warnings: Sequence[str]
) -> Report:
    [summary] = results.summary
    figures, attacks = with_values(ERRORS, [summary]), attacked([summary], DEFAULT_DELTA)
    page = render(
        "evaluation.html",
        name=schema.name,
        target=target,
        warnings=warnings,
        summary=summary,
        figures=figures,
        attacks=attacks,
        delta=DEFAULT_DELTA,
        by_column=_by_column(results.queries),
    )
    findings = {f.title: rounded(summary[f.key]) for f in figures} | _attack_finding(attacks)
    return Report(page, f"Evaluation of synthetic {schema.name}", findings, {"attacks": attacks})


def _by_column(queries: Sequence[Row]) -> dict[str, dict[tuple[str, float], dict[str, float]]]:
    """By column, then by synthesizer and ε, then by query."""
    found: dict[str, dict[tuple[str, float], dict[str, float]]] = defaultdict(dict)
    for row in queries:
        method = found[row["column"]].setdefault((row["synthesizer"], row["epsilon"]), {})
        method[row["query"]] = row["rmspe"]
    return found


def _attack_finding(attacks: Sequence[Attacked]) -> dict[str, str]:
    leaks = sum(each.finding != "none found" for each in attacks)
    found = f"Found a leak in {leaks:,} of {counted(len(attacks), 'case')}"
    return {"Attacks": found if attacks else "Not run: they need a holdout"}
