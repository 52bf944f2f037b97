"""The Federation: an Oracle whose answers are the sums of its sites' noisy ones."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from synthflow.confidential.federation.links import Line, gathered
from synthflow.confidential.federation.site import Site
from synthflow.confidential.learners.descent import Course
from synthflow.confidential.mechanisms import noise
from synthflow.confidential.mechanisms.gaussian import Gaussian
from synthflow.confidential.oracle import Census, Noisy
from synthflow.public.arrays import Floats
from synthflow.public.encoding import Cells
from synthflow.public.predictors.encoders import Encoder, Scaling
from synthflow.public.predictors.predictor import Design
from synthflow.public.schema import Schema

LEAST_SIGNAL = 2
"""A site takes part if its noisy count is so many times the noise in it, or is the largest."""


class Federation:
    """Each site holds `rho` to its own budget, whatever it is asked."""

    size: int

    def __init__(
        self, lines: Sequence[Line], schema: Schema, rho: float, highest_order: float
    ) -> None:
        """The sites already hold their tables."""
        self.schema, self.rng = schema, noise.public_generator()
        answers = gathered(line.send(Site.take_census, rho, highest_order) for line in lines)
        self.rho = min(left for _, left in answers)
        self.censuses = {line.name: each for line, (each, _) in zip(lines, answers, strict=True)}
        largest = max(census.rows for census in self.censuses.values())
        heard = {
            name: census
            for name, census in self.censuses.items()
            if census.rows >= min(LEAST_SIGNAL * census.sigma, largest)
        }
        self._lines = [line for line in lines if line.name in heard]
        self.census = Census(
            sum(each.rows for each in heard.values()),
            sum(each.left_out for each in heard.values()),
            math.hypot(*(each.sigma for each in heard.values())),
            sum(each.patients for each in heard.values()),
        )
        self.weights = {name: each.rows / self.census.rows for name, each in heard.items()}

    def __len__(self) -> int:
        return len(self._lines)

    def sigma(self, rho: float, tables: int = 1) -> float:
        return Gaussian(self.schema.max_rows * math.sqrt(tables * len(self)), rho).sigma

    def count(self, tables: Sequence[Sequence[Cells]], rho: float) -> list[Noisy]:
        self.rho -= rho
        answers = gathered(line.send(Site.count, tables, rho) for line in self._lines)
        return [_summed(each) for each in zip(*answers, strict=True)]

    def examples(self, encoder: Encoder, target: str, device: str) -> "Federation":
        sizes = gathered(line.send(Site.encode, encoder, target, device) for line in self._lines)
        self.size = sizes[0]
        return self

    def count_lengths(self, centre: Floats, cuts: Floats, rho: float) -> Noisy:
        self.rho -= rho
        asked = (line.send(Site.count_lengths, centre, cuts, rho) for line in self._lines)
        return _summed(gathered(asked))

    def sum_vectors(self, scaling: Scaling, rho: float) -> Noisy:
        self.rho -= rho
        return _summed(gathered(line.send(Site.sum_vectors, scaling, rho) for line in self._lines))

    def begin(self, design: Design, network: nn.Module, course: Course) -> None:
        self.rho -= course.rho
        gathered(line.send(Site.begin, design, network, course) for line in self._lines)

    def averaged(self, weights: Mapping[str, Tensor], steps: int) -> dict[str, Tensor]:
        """The sites' weights after so many steps from these, averaged by their noisy counts."""
        trained = gathered(line.send(Site.train, weights, steps) for line in self._lines)
        shares = torch.tensor(list(self.weights.values()))
        return {
            name: torch.stack([each[name] for each in trained], -1) @ shares for name in weights
        }


def _summed(answers: Sequence[Noisy]) -> Noisy:
    values = np.sum([each.values for each in answers], axis=0)
    return Noisy(values, math.hypot(*(each.sigma for each in answers)))
