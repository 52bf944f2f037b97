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
from synthflow.confidential.training.sealed.clipping import Clipper
from synthflow.confidential.training.sealed.descent import descend
from synthflow.confidential.training.sealed.patients import Patients
from synthflow.confidential.training.sealed.stacks import StackClipper, is_stack
from synthflow.confidential.training.sealed.teachers import SPARE_SEATS
from synthflow.public.arrays import Floats
from synthflow.public.embedding import lengths
from synthflow.public.predictors.encoders import Encoder, Scaling
from synthflow.public.predictors.predictor import Design

if TYPE_CHECKING:
    from synthflow.confidential.oracle import Census, Noisy

GRID = 2**13
"""Steps to a length of 1. Doubles hold a chunk's sums of products exactly."""
CHUNK_ROWS = 2**13
MOST_SEATS = 512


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
        sums = sum(steps.sum(axis=0).astype(np.int64) for steps in self._on_grid(scaling))
        return self._measure(Statistic(np.asarray(sums), GRID, 1 / GRID), rho)

    def sum_products(self, scaling: Scaling, rho: float) -> "Noisy":
        """(size, size): the sum of each such vector times itself."""
        sums = sum((steps.T @ steps).astype(np.int64) for steps in self._on_grid(scaling))
        return self._measure(Statistic(np.asarray(sums), GRID**2, 1 / GRID**2), rho)

    def gradients(
        self, network: nn.Module, loss: RowLoss, scaling: Scaling, plan: Plan, rho: float
    ) -> Iterator[int]:
        """As `Oracle.gradients`."""
        patients, rows = self._patients(scaling), self.census.rows
        clipper = (
            StackClipper(network, loss, patients, plan.clip)
            if is_stack(network)
            else Clipper(network, loss, patients, plan.clip, plan.rate * rows)
        )
        return descend(clipper, len(patients), self._budget.portion(rho), rows, network, plan)

    def votes(self, design: Design, teachers: int, queries: Floats, rho: float) -> "Noisy":
        """(queries, classes): how many teachers, each with patients of its own, name each class."""
        seats = min(math.ceil(SPARE_SEATS * self.census.rows / teachers), MOST_SEATS)
        rows, taken = self._patients(design.scaling).seated(teachers, seats)
        return self._measure(class_votes(rows.values, taken, design.target, queries), rho)

    def _patients(self, scaling: Scaling) -> Patients:
        values = np.column_stack([self._vectors, self._truth.astype(np.float32)])
        for chunk in _chunks(values):
            chunk[:, :-1] = scaling.of(chunk[:, :-1])
        return Patients(self._table, np.empty((len(values), 0), int), values, self._device)

    def _on_grid(self, scaling: Scaling) -> Iterator[Floats]:
        """Shortened, and then rounded towards 0, which makes no vector longer."""
        for chunk in _chunks(self._vectors):
            vectors = scaling.of(chunk).astype(float)
            vectors[~np.isfinite(lengths(vectors))] = 0
            vectors *= (GRID - 1) / np.maximum(lengths(vectors), 1)[:, None]
            yield np.trunc(vectors, out=vectors)


def _chunks(rows: Floats) -> list[Floats]:
    """Views, and at least one."""
    return np.split(rows, range(CHUNK_ROWS, len(rows), CHUNK_ROWS))
