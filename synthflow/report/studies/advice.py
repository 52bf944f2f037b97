"""The recommendation: the smallest ε at which a synthesizer meets the job's goals."""

from synthflow.public.guarantee import Record
from synthflow.public.job import StudyRecipe
from synthflow.public.studies.goals import DEFAULT_GOALS
from synthflow.public.studies.results import Results, Row


class Goal(Record):
    key: str
    limit: float
    reached: float


class Advice(Record):
    """For one size. Where nothing meets the goals, it names what comes nearest."""

    size: int
    synthesizer: str
    epsilon: float
    params: tuple[str, ...]
    """The settings that were selected in some repeat."""
    goals: tuple[Goal, ...]
    met: bool

    @property
    def sentence(self) -> str:
        choice = f"{self.synthesizer} at ε = {self.epsilon:g}"
        return f"Use {choice}" if self.met else f"Nothing meets the goals; {choice} is nearest"


def limits_of(recipe: StudyRecipe, results: Results) -> dict[str, float]:
    """The goals that this table has a figure for."""
    limits = recipe.goals.limits or DEFAULT_GOALS.limits
    return {k: v for k, v in limits.items() if any(row[k] is not None for row in results.summary)}


def advise(recipe: StudyRecipe, results: Results, size: int) -> Advice | None:
    """Only what could make a release counts: a table, under a proved ε, in every repeat."""
    limits = limits_of(recipe, results)
    fit = [
        row
        for row in results.summary
        if (row["size"], row["privacy"], row["runs"]) == (size, "proved", recipe.repeats)
        and all(row[key] is not None for key in ("rows", *limits))
    ]
    if not fit or not limits:
        return None

    def shortfall(row: Row) -> float:
        return max(row[key] / limit for key, limit in limits.items())

    meeting = [row for row in fit if shortfall(row) <= 1]
    best = (
        min(meeting, key=lambda row: (row["epsilon"], shortfall(row)))
        if meeting
        else min(fit, key=shortfall)
    )
    place = {key: best[key] for key in ("size", "synthesizer", "epsilon")}
    chosen = [run for run in results.runs if run["selected"] and place.items() <= run.items()]
    return Advice(
        **place,
        params=tuple(dict.fromkeys(run["params"] for run in chosen)),
        goals=tuple(Goal(key=key, limit=limit, reached=best[key]) for key, limit in limits.items()),
        met=bool(meeting),
    )
