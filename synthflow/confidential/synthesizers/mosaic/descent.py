"""Fitting a mixture of product distributions to noisy tables, by analytic gradients.

With each component's cell probabilities as a row of P, the product PᵀP holds every pair table at
once. The same lines run on NumPy arrays and on PyTorch tensors, and so on a GPU.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from synthflow.confidential.synthesizers.mosaic.backend import Backend
from synthflow.public.arrays import Floats

LEARNING_RATE = 0.12
MOMENTUM = 0.8
SMOOTHING = 0.9
INDEPENDENCE = 40.0
"""The pull of each component towards the marginals, which keeps the model from fitting noise."""
START_SPREAD = 0.15
LOGIT_RANGE = (-25, 15)


class Evidence:
    """Noisy means of the products of two features, each weighted by its precision."""

    def __init__(self, features: Floats) -> None:
        """`features` is (cells, features): what each cell of each column adds to each feature."""
        self.features = features
        self.precision, self.weighted = np.zeros((2, features.shape[1], features.shape[1]))

    def add(self, rows: slice, columns: slice, means: Floats, precision: Floats | float) -> None:
        for matrix, term in (self.precision, precision), (self.weighted, means * precision):
            matrix[rows, columns] += term
            matrix.T[rows, columns] += term


class Descent:
    def __init__(
        self,
        masses: Sequence[Floats],
        mass_sigma: float,
        components: int,
        rng: np.random.Generator,
        backend: Backend,
    ) -> None:
        """`masses` holds each column's measured cell probabilities."""
        mass = np.concatenate(masses)
        owners = np.repeat(np.arange(len(masses)), list(map(len, masses)))
        start = np.log(mass) + START_SPREAD * rng.standard_normal((components, len(mass)))
        self._backend = backend
        self._logits = backend.put(start)
        self._mass, self._log_mass = backend.put(mass), backend.put(np.log(mass))
        self._mass_precision = mass_sigma**-2
        self._membership = backend.put(np.eye(len(masses))[owners])
        self._velocity, self._square = self._logits * 0, self._logits * 0
        self._steps = 0

    def probabilities(self) -> Floats:
        """(components, cells)"""
        return self._backend.get(self._backend.module.exp(self._log_probabilities()))

    def run(self, evidence: Evidence, steps: int, settle: bool = False) -> None:
        """Take Adam's steps. To `settle`, they shrink to nothing."""
        used = np.flatnonzero(evidence.precision.any(axis=0))
        features = self._backend.put(evidence.features[:, used])
        precision = self._backend.put(evidence.precision[np.ix_(used, used)] / len(self._logits))
        weighted = self._backend.put(evidence.weighted[np.ix_(used, used)])
        for step in range(steps):
            rate = LEARNING_RATE * (min(1, 2 * (1 - step / steps)) if settle else 1)
            self._step(self._gradient(features, precision, weighted), rate)

    def _step(self, gradient: Any, rate: float) -> None:
        self._steps += 1
        self._velocity += (1 - MOMENTUM) * (gradient - self._velocity)
        self._square += (1 - SMOOTHING) * (gradient * gradient - self._square)
        rate *= (1 - SMOOTHING**self._steps) ** 0.5 / (1 - MOMENTUM**self._steps)
        self._logits -= rate * self._velocity / (self._square**0.5 + 1e-6)
        self._logits = self._logits.clip(*LOGIT_RANGE)

    def _gradient(self, features: Any, precision: Any, weighted: Any) -> Any:
        """Of the squared errors and the pull, by the logits, times the number of components."""
        logs = self._log_probabilities()
        probabilities = self._backend.module.exp(logs)
        means = probabilities @ features
        slope = means @ (precision * (means.T @ means) - weighted) @ features.T
        slope += self._mass_precision * (probabilities.mean(0) - self._mass)
        slope += INDEPENDENCE * (logs - self._log_mass)
        slope -= (probabilities * slope) @ self._membership @ self._membership.T
        return probabilities * slope

    def _log_probabilities(self) -> Any:
        """A softmax within each column."""
        totals = self._backend.module.exp(self._logits) @ self._membership
        return self._logits - self._backend.module.log(totals) @ self._membership.T
