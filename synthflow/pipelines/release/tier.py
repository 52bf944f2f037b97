"""One ε of a release: fit every candidate, measure the scorecard, and keep the best."""

from collections.abc import Sequence
from dataclasses import dataclass

from synthflow.confidential.oracle import Oracle
from synthflow.confidential.scoring import SCORECARD_SHARE, measure_scorecard, spending_shares
from synthflow.confidential.synthesizers.candidates import Candidate
from synthflow.errors import OutOfMemoryError, RunError
from synthflow.pipelines.fit import fitted_model
from synthflow.public.arrays import Columns
from synthflow.public.guarantee import Guarantee
from synthflow.public.models.model import Model, draw
from synthflow.public.scorecard import Scorecard
from synthflow.public.selection import Standing
from synthflow.public.signal import noise_warning


@dataclass(frozen=True)
class Tier:
    model: Model
    synthetic: Columns
    scorecard: Scorecard
    standings: tuple[Standing, ...]
    warnings: tuple[str, ...]
    spending: dict[str, float]
    """Each step's share of the budget."""


def make_tier(
    candidates: Sequence[Candidate], target: str | None, oracle: Oracle, guarantee: Guarantee
) -> Tier:
    spending = spending_shares(oracle, target, guarantee)
    scoring = oracle.portion(oracle.rho * SCORECARD_SHARE)
    models, failures = _fit_each(oracle, candidates, guarantee)
    tables = [draw(model.sampler, model.schema, model.rows, oracle.rng) for model in models]
    scorecard, scores = measure_scorecard(scoring, tables, target)
    best = int(scores.argmin())
    standings = tuple(
        Standing(
            synthesizer=model.synthesizer,
            settings=model.settings,
            chi2=round(score, 1),
            selected=model is models[best],
        )
        for model, score in zip(models, scores.tolist(), strict=True)
        if len(candidates) > 1
    )
    noise = noise_warning(oracle.schema, oracle.census.rows, guarantee.epsilon, guarantee.delta)
    warnings = (noise, *failures) if noise else tuple(failures)
    return Tier(models[best], tables[best], scorecard, standings, warnings, spending)


def _fit_each(
    oracle: Oracle, candidates: Sequence[Candidate], guarantee: Guarantee
) -> tuple[list[Model], list[str]]:
    """A candidate that fails loses its share, and the paid release goes on with the others."""
    share, models, failures = oracle.rho / len(candidates), [], []
    for candidate in candidates:
        try:
            models.append(fitted_model(candidate, oracle.portion(share), guarantee))
        except OutOfMemoryError:
            raise
        except RunError as error:
            failures.append(f"{candidate.name} failed: {error}")
    if not models:
        raise RunError(*failures)
    return models, failures
