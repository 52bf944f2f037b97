"""Runs as tables: one by one, over their repeats, and column by column."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, get_args

from synthflow.public.studies import rmspe
from synthflow.public.studies.runs import Attack, Query, Run, Scores

Row = dict[str, Any]

QUERIES: tuple[Query, ...] = get_args(Query)
ATTACKS: tuple[Attack, ...] = get_args(Attack)
_ENDS = {"value": "", "low": "_low", "high": "_high"}
_ATTACK_COLUMNS = (
    *(f"{attack}{ending}" for attack in ATTACKS for ending in _ENDS.values()),
    *("dcr_members", "dcr_outsiders", "leak"),
)
RESULT_COLUMNS = (
    *("synthesizer", "epsilon", "size", "repeat", "params", "selected"),
    *("chi2", "avg_rmspe", "tstr_excess", "seconds", "peak_mb", "error"),
    *("privacy", "claimed_epsilon", "count_rmspe", "sum_rmspe", "histogram_rmspe"),
    *("tstr_trees_excess", "tv1", "tv2", "tv3", "corr", "rows", "invalid"),
    *("accuracy", "f1", "auc"),
    *("device", "scoring_seconds", *_ATTACK_COLUMNS),
)
_GROUP = ("synthesizer", "epsilon", "size")
QUERY_COLUMNS = (*_GROUP, "column", "query", "rmspe")


@dataclass(frozen=True, repr=False)
class Results:
    runs: list[Row]
    summary: list[Row]
    """A row for each synthesizer, ε and size, over the selected run of each repeat."""
    queries: list[Row]


def tabulate(runs: Sequence[Run]) -> Results:
    selected = {id(_best(settings)) for settings in _grouped(runs, *_GROUP, "repeat")}
    summary, queries = [], []
    for group in _grouped(runs, *_GROUP):
        place = group[0].cell.model_dump(include={*_GROUP, "privacy"})
        chosen = [run for run in group if id(run) in selected]
        summary.append(place | {"runs": len(chosen)} | _figures(chosen))
        queries += [place | row for row in _query_rows(chosen)]
    return Results([_run_row(run, id(run) in selected) for run in runs], summary, queries)


def _grouped(runs: Iterable[Run], *keys: str) -> Iterable[list[Run]]:
    groups = defaultdict(list)
    for run in runs:
        groups[tuple(getattr(run.cell, key) for key in keys)].append(run)
    return groups.values()


def _best(settings: Iterable[Run]) -> Run | None:
    """The lowest chi-squared wins. A learner has none, and goes by its AUC or its error."""

    def rank(run: Run) -> tuple[float, ...]:
        return run.scores.chi2 or 0, -(run.scores.auc or 0), run.scores.tstr_excess or 0

    return min((run for run in settings if not run.error), key=rank, default=None)


def _run_row(run: Run, selected: bool) -> Row:
    own = {"params": run.cell.params_text, "selected": selected, "error": run.error or None}
    row = run.cell.model_dump() | _figures([run]) | {"device": run.device} | own
    return {name: row[name] for name in RESULT_COLUMNS}


def _figures(runs: Sequence[Run]) -> Row:
    """The RMSPE of each query, and the mean of every other figure."""
    scores = [run.scores for run in runs]
    excesses = _known(scores, "tstr_excess")
    averaged = {name: _known(scores, name) for name in Scores.model_fields} | {
        name: _known(runs, name) for name in ("seconds", "peak_mb", "scoring_seconds")
    }
    del averaged["query_errors"], averaged["exposure"]
    return (
        {f"{query}_rmspe": rmspe.over_columns(scores, query) for query in QUERIES}
        | {"tstr_rmspe": rmspe.rmspe(excesses) if excesses else None}
        | {name: fmean(values) if values else None for name, values in averaged.items()}
        | _attack_figures(scores)
    )


def _attack_figures(scores: Sequence[Scores]) -> Row:
    """Each attack at its best, since a mean over repeats could hide one that leaks."""
    row: Row = dict.fromkeys(_ATTACK_COLUMNS)
    exposures = [each.exposure for each in scores if each.exposure]
    if not exposures:
        return row
    for attack in exposures[0].advantages:
        best = max((each.advantages[attack] for each in exposures), key=lambda found: found.low)
        row |= {f"{attack}{_ENDS[end]}": figure for end, figure in best}
    medians = {name: fmean(_known(exposures, name)) for name in ("dcr_members", "dcr_outsiders")}
    leak = any(found.low > 0 for each in exposures for found in each.advantages.values())
    return row | medians | {"leak": leak}


def _known(records: Iterable[object], name: str) -> list[float]:
    return [value for record in records if (value := getattr(record, name)) is not None]


def _query_rows(runs: Sequence[Run]) -> list[Row]:
    return [
        {"column": column, "query": query.upper(), "rmspe": figure}
        for query in QUERIES
        for column, figure in rmspe.by_column([run.scores for run in runs], query).items()
    ]
