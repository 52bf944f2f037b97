"""One ε of a release: fit every candidate, measure the scorecard, and keep the best."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from synthflow.confidential.oracle import Oracle
from synthflow.confidential.scoring import SCORECARD_SHARE, measure_scorecard, spending_shares
from synthflow.confidential.synthesizers.candidates import Candidate
from synthflow.errors import OutOfMemoryError, RunError
from synthflow.pipelines.fit import fitted_model
from synthflow.public.arrays import Columns, length_of
from synthflow.public.guarantee import Guarantee
from synthflow.public.models.model import Model, draw
from synthflow.public.scorecard import Scorecard, centred_on
from synthflow.public.selection import Standing
from synthflow.public.signal import noise_warning

TRIAL_CELLS = 2**24
"""The most that is drawn from a candidate while the real rows are still in memory."""


@dataclass(frozen=True)
class Tier:
    model: Model
    synthetic: Columns
    scorecard: Scorecard
    standings: tuple[Standing, ...]
    warnings: tuple[str, ...]
    spending: dict[str, float]
    """Each step's share of the budget."""
    seed: int = 0
    """For the rows that a large `synthetic` still lacks."""

    def in_full(self) -> Self:
        """With as many rows as the noisy count."""
        model, rng = self.model, np.random.default_rng(self.seed)
        if length_of(self.synthetic) == model.rows:
            return self
        synthetic = draw(model.sampler, model.schema, model.rows, rng, first=self.synthetic)
        scorecard = centred_on(synthetic, self.scorecard, model.schema)
        return replace(self, synthetic=synthetic, scorecard=scorecard)


def make_tier(
    candidates: Sequence[Candidate], target: str | None, oracle: Oracle, guarantee: Guarantee
) -> Tier:
    spending = spending_shares(oracle, target, guarantee)
    scoring = oracle.portion(oracle.rho * SCORECARD_SHARE)
    models, failures = _fit_each(oracle, candidates, guarantee)
    rows = min(oracle.census.rows, TRIAL_CELLS // len(oracle.schema.modelled))
    tables = [draw(model.sampler, model.schema, rows, oracle.rng) for model in models]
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
    seed = int(oracle.rng.integers(2**63))
    return Tier(models[best], tables[best], scorecard, standings, warnings, spending, seed)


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
