"""PATE's teachers: tiny discriminators, each trained on a few patients of its own."""

import math

import numpy as np
import torch
from torch import Tensor

from synthflow.confidential.statistics.counts import Counter
from synthflow.confidential.statistics.statistic import Statistic
from synthflow.confidential.training.discriminator import score
from synthflow.confidential.training.features import Features
from synthflow.confidential.training.sealed.patients import Patients

WIDTH = 2
LESSONS = 3
FIRST_LENGTH = 0.3
STEP_LENGTH = 0.5
SPARE_SEATS = 1.5
MOST_SEATS = 32
TEACHERS_AT_ONCE = 256


class Teachers:
    """One patient reaches one teacher: they share no weights, normaliser or optimiser state."""

    def __init__(self, counter: Counter, features: Features, count: int, noisy_rows: int) -> None:
        self._features = features
        patients = Patients.in_cells(counter, features.partitions, torch.device(features.device))
        seats = min(math.ceil(SPARE_SEATS * noisy_rows / count), MOST_SEATS)
        rows, self._taken = patients.seated(count, seats)
        self._codes = rows.codes

    def votes(self, fakes: Tensor, queries: Tensor) -> Statistic:
        """How many teachers, newly trained against `fakes`, take each query for a real row.

        One patient may turn all of one teacher's m votes, which is a move of √m.
        """
        votes = np.zeros(len(queries), np.int64)
        groups = self._codes.split(TEACHERS_AT_ONCE), self._taken.split(TEACHERS_AT_ONCE)
        for codes, taken in zip(*groups, strict=True):
            weights = self._trained(codes, taken, fakes.detach())
            hidden = (queries.detach() @ weights.flatten(0, 1).T).unflatten(1, (-1, WIDTH))
            votes += (score(hidden) > 0).sum(dim=1).numpy(force=True)
        return Statistic(votes, math.sqrt(len(queries)), per_patient=True)

    def _trained(self, codes: Tensor, taken: Tensor, fakes: Tensor) -> Tensor:
        """(teachers, WIDTH, features), from as many fakes as real rows for each teacher.

        With the two sides alike in number, a vote is a coin's toss wherever the generator is right.
        """
        features = self._features
        real = features.of(features.indicators(codes.flatten(0, 1))).unflatten(0, taken.shape)
        rows = torch.cat([real, fakes[torch.randint(len(fakes), taken.shape)]], dim=1)
        labels = torch.cat([taken, -taken], dim=1)  # 0 on an empty seat, which stops its gradient
        weights = FIRST_LENGTH * _unit(torch.randn(len(codes), WIDTH, features.size).to(rows))
        for _ in range(LESSONS):
            margins = labels * score(rows @ weights.requires_grad_().mT)
            [gradient] = torch.autograd.grad(torch.nn.functional.softplus(-margins).sum(), weights)
            weights = weights.detach() - STEP_LENGTH * _unit(gradient)
        return weights


def _unit(vectors: Tensor) -> Tensor:
    return torch.nn.functional.normalize(vectors, dim=-1)
