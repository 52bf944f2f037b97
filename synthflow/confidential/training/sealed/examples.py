"""The Oracle's answers to a learner, about rows or images as vectors with a target."""

import math
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import nn

from synthflow.confidential.data.images import records_of
from synthflow.confidential.data.table import Table
from synthflow.confidential.mechanisms.budget import Budget
from synthflow.confidential.statistics.statistic import Statistic
from synthflow.confidential.training.plan import Plan
from synthflow.confidential.training.rows import RowLoss
from synthflow.confidential.training.sealed.classifiers import class_votes
from synthflow.confidential.training.sealed.descent import descend
from synthflow.confidential.training.sealed.patients import Patients
from synthflow.confidential.training.sealed.teachers import SPARE_SEATS
from synthflow.public.arrays import Floats
from synthflow.public.embedding import lengths, shortened
from synthflow.public.predictors.encoders import Encoder, Scaling
from synthflow.public.predictors.predictor import Design

if TYPE_CHECKING:
    from synthflow.confidential.oracle import Census, Noisy

GRID = 2**13
"""Steps to a length of 1. Doubles hold the sums of 10⁸ rows' products exactly."""


class Examples:
    def __init__(
        self,
        table: Table,
        encoder: Encoder,
        target: str,
        device: str,
        budget: Budget,
        measure: Callable[[Statistic, float], "Noisy"],
        census: "Census",
    ) -> None:
        self._table = table
        self._vectors = encoder.vectors(records_of(table), device)
        self._truth = table.columns[target]
        self._device = torch.device(device)
        self._budget = budget
        self._measure = measure
        self.census = census
        self.size: int = self._vectors.shape[1]

    def count_lengths(self, centre: Floats, cuts: Floats, rho: float) -> "Noisy":
        """(cuts + 1,): the rows by their vectors' distance from `centre`."""
        places = np.searchsorted(np.sort(cuts), lengths(Scaling(centre, 1).of(self._vectors)))
        return self._measure(Statistic(np.bincount(places, minlength=len(cuts) + 1), 1), rho)

    def sum_vectors(self, scaling: Scaling, rho: float) -> "Noisy":
        """(size,): the sum of the scaled vectors, each shortened to a length of 1."""
        sums = self._on_grid(scaling).sum(axis=0).astype(np.int64)
        return self._measure(Statistic(sums, GRID, 1 / GRID), rho)

    def sum_products(self, scaling: Scaling, rho: float) -> "Noisy":
        """(size, size): the sum of each such vector times itself."""
        steps = self._on_grid(scaling)
        sums = (steps.T @ steps).astype(np.int64)
        return self._measure(Statistic(sums, GRID**2, 1 / GRID**2), rho)

    def gradients(
        self, network: nn.Module, loss: RowLoss, scaling: Scaling, plan: Plan, rho: float
    ) -> Iterator[int]:
        """As `Oracle.gradients`."""
        budget = self._budget.portion(rho)
        return descend(self._patients(scaling), budget, self.census.rows, network, loss, plan)

    def votes(self, design: Design, teachers: int, queries: Floats, rho: float) -> "Noisy":
        """(queries, classes): how many teachers, each with patients of its own, name each class."""
        seats = math.ceil(SPARE_SEATS * self.census.rows / teachers)
        rows, taken = self._patients(design.scaling).seated(teachers, seats)
        return self._measure(class_votes(rows.values, taken, design.target, queries), rho)

    def _patients(self, scaling: Scaling) -> Patients:
        values = np.column_stack([scaling.of(self._vectors), self._truth.astype(np.float32)])
        return Patients(self._table, np.empty((len(values), 0), int), values, self._device)

    def _on_grid(self, scaling: Scaling) -> Floats:
        """Rounded towards 0, which makes no vector longer."""
        vectors = np.nan_to_num(scaling.of(self._vectors), posinf=0, neginf=0).astype(float)
        return np.trunc(shortened(vectors, 1) * (GRID - 1))
