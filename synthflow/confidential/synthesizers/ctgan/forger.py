"""The generator's side of the game."""

import copy
from collections.abc import Callable

import torch
from torch import Tensor

from synthflow.confidential.synthesizers.ctgan.generator import Generator
from synthflow.confidential.synthesizers.ctgan.optimiser import Optimiser
from synthflow.confidential.training.features import Features
from synthflow.confidential.training.session import refuse_diverged
from synthflow.errors import RunError
from synthflow.public.models.generator import ConditionalGenerator

BATCH = 256
RECENCY = 3
"""The average weighs step t by about t ** (RECENCY − 1)."""
MATCHING_ROUNDS = 20
MATCHING_ROWS = 4096
COLLAPSED = 0.2
"""A sound generator ends far closer to the marginals than this."""


class Forger:
    """Trains a generator against a judge, and keeps a running average of its weights."""

    def __init__(self, features: Features, width: int, learning_rate: float) -> None:
        self.generator = Generator(features, width)
        self._features = features
        self._average = copy.deepcopy(self.generator)
        self._optimiser = Optimiser(self.generator, learning_rate)
        self._steps = 0

    def step(self, judge: Callable[[Tensor], Tensor]) -> None:
        """`judge` gives (rows, features) a score each, higher where they look real."""
        chances = self.generator.chances(BATCH)
        # The judge sees whole rows, and its gradient passes straight through to their chances.
        indicators = self.generator.chosen(chances) + (chances - chances.detach())
        # The cross-entropy holds the columns near their marginals, which the judge need not learn.
        drift = -self._features.mass @ chances.mean(dim=0).clamp(min=1e-12).log()
        self._optimiser.descend(drift - judge(self._features.of(indicators)).mean())
        refuse_diverged(self.generator)
        self._update_average()

    def finished(self) -> ConditionalGenerator:
        """The averaged generator, with each column moved onto its noisy marginal."""
        errors = [self._average.match_marginals(MATCHING_ROWS) for _ in range(MATCHING_ROUNDS)]
        if not errors[-1] < COLLAPSED:
            raise RunError(
                "Training diverged: the generator collapsed onto a few rows. The charge stands. "
                "Use a smaller `learning_rate`."
            )
        return self._average.sampler()

    @torch.no_grad()
    def _update_average(self) -> None:
        share = RECENCY / (self._steps + RECENCY)
        for mean, now in zip(self._average.parameters(), self.generator.parameters(), strict=True):
            mean.lerp_(now, share)
        self._steps += 1
