"""Runs as tables: one by one, over their repeats, and column by column."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, get_args

from synthflow.public.studies import rmspe
from synthflow.public.studies.runs import Query, Run, Scores

Row = dict[str, Any]

QUERIES: tuple[Query, ...] = get_args(Query)
RESULT_COLUMNS = (
    *("synthesizer", "epsilon", "size", "repeat", "params", "selected"),
    *("chi2", "avg_rmspe", "tstr_excess", "seconds", "peak_mb", "error"),
    *("privacy", "claimed_epsilon", "count_rmspe", "sum_rmspe", "histogram_rmspe"),
    *("tstr_trees_excess", "tv1", "tv2", "tv3", "corr", "rows", "invalid"),
    *("device", "scoring_seconds"),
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
    """The lowest chi-squared wins. A regression has none, and goes by its own error."""
    good = (run for run in settings if not run.error)
    return min(good, key=lambda r: (r.scores.chi2 or 0, r.scores.tstr_excess or 0), default=None)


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
    del averaged["query_errors"]
    return (
        {f"{query}_rmspe": rmspe.over_columns(scores, query) for query in QUERIES}
        | {"tstr_rmspe": rmspe.rmspe(excesses) if excesses else None}
        | {name: fmean(values) if values else None for name, values in averaged.items()}
    )


def _known(records: Iterable[object], name: str) -> list[float]:
    return [value for record in records if (value := getattr(record, name)) is not None]


def _query_rows(runs: Sequence[Run]) -> list[Row]:
    return [
        {"column": column, "query": query.upper(), "rmspe": figure}
        for query in QUERIES
        for column, figure in rmspe.by_column([run.scores for run in runs], query).items()
    ]
