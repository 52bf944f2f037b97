"""Fitting a mixture of product distributions to the evidence, by analytic gradients.

With each component's cell probabilities as a row of P, the product PᵀP holds every pair table at
once. The same lines run on NumPy arrays and on PyTorch tensors, and so on a GPU.
"""

from typing import Any, NamedTuple

import numpy as np

from synthflow.confidential.synthesizers.mosaic.backend import Backend
from synthflow.confidential.synthesizers.mosaic.bands import Bands
from synthflow.confidential.synthesizers.mosaic.evidence import Evidence, Products
from synthflow.public.arrays import Floats, Mask
from synthflow.public.models.mixture import Mixture
from synthflow.public.threads import unthreaded_products

LEARNING_RATE = 0.16
MOMENTUM = 0.8
SMOOTHING = 0.9
INDEPENDENCE = 45.0
"""The pull of each component towards the marginals, which keeps the model from fitting noise."""
START_SPREAD = 0.25
LOGIT_RANGE = (-25, 15)
LAST_STEPS = 165
STEPS_PER_INVERSE = 5
RIDGE = 0.05
"""Added to each contrast's variance, so that columns which fix each other still have an inverse."""


class _Goal(NamedTuple):
    """`Products`, on the backend."""

    features: Bands
    precision: Any
    weighted: Any

    def slope(self, probabilities: Any) -> Any:
        """Of the squared errors, by the probabilities."""
        means = self.features.to_features(probabilities)
        errors = self.precision * (means.T @ means / len(means)) - self.weighted
        return self.features.to_cells(means @ errors)


class Descent:
    def __init__(
        self, evidence: Evidence, components: int, rng: np.random.Generator, backend: Backend
    ) -> None:
        """`evidence` may grow between runs."""
        masses, mass = evidence.masses, np.concatenate(evidence.masses)
        self._owners = owners = np.repeat(np.arange(len(masses)), list(map(len, masses)))
        start = np.log(mass) + START_SPREAD * rng.standard_normal((components, len(mass)))
        self.evidence, self._backend = evidence, backend
        self._logits = backend.put(start)
        self._mass, self._log_mass = backend.put(mass), backend.put(np.log(mass))
        self._mass_precision = backend.put(evidence.mass_precision)
        self._membership = backend.put(np.eye(len(masses))[owners])
        self._by_contrast = backend.put(evidence.correlations.features.T)
        self._apart = backend.put(evidence.apart)
        self._ridge = backend.put((1 + RIDGE) * np.eye(len(evidence.prior)))
        self._velocity, self._square = self._logits * 0, self._logits * 0
        self._steps = 0

    def probabilities(self) -> Floats:
        """(components, cells)"""
        return self._backend.get(self._backend.module.exp(self._log_probabilities()))

    def settled(self) -> Mixture:
        self.run(LAST_STEPS, settle=True)
        cells, marginals = self.probabilities(), self.evidence.marginals
        by_column = np.split(cells, self.evidence.layout.starts[1 : len(marginals)], axis=1)
        return Mixture(marginals, np.full(len(cells), 1 / len(cells)), tuple(by_column))

    def run(self, steps: int, settle: bool = False) -> None:
        """Take Adam's steps. To `settle`, they shrink to nothing."""
        evidence, put = self.evidence, self._backend.put
        tables = self._goal(evidence.tables, evidence.tables.precision.sum(axis=0) > 0)
        contrasts, precision, weighted = self._goal(evidence.correlations)
        prior = put(evidence.prior)
        precision += prior
        # Threads gain a third at best, and on a busy machine they cost ten times that.
        with unthreaded_products():
            for step in range(steps):
                if step % STEPS_PER_INVERSE == 0:
                    implied = self._implied_correlations(contrasts)
                    correlations = _Goal(contrasts, precision, weighted + prior * implied)
                rate = LEARNING_RATE * (min(1, 2 * (1 - step / steps)) if settle else 1)
                self._step(self._gradient(tables, correlations), rate)

    def _goal(self, products: Products, used: Mask | bool = True) -> _Goal:
        order = np.argsort(products.owners, kind="stable")
        order = order[np.broadcast_to(used, order.shape)[order]]
        owners, block, put = products.owners[order], np.ix_(order, order), self._backend.put
        features = Bands(products.features[:, order], self._owners, owners, self._backend)
        return _Goal(features, put(products.precision[block]), put(products.weighted[block]))

    def _implied_correlations(self, contrasts: Bands) -> Any:
        """What each two contrasts' correlation would be if the others accounted for all of it.

        Pulling towards these raises the entropy. Without that, a mixture invents dependence
        wherever nothing was measured, and the more so the closer it fits.
        """
        probabilities = self._backend.module.exp(self._log_probabilities())
        mass = probabilities.mean(0)
        means = contrasts.to_features(probabilities - mass)
        between = self._apart * (means.T @ means / len(means))
        within = contrasts.to_features(self._by_contrast * (mass - self._mass)) + self._ridge
        inverse = self._backend.module.linalg.inv(between + within)
        scale = inverse.diagonal().clip(1) ** 0.5
        return between + inverse / scale / scale[:, None]

    def _step(self, gradient: Any, rate: float) -> None:
        self._steps += 1
        self._velocity += (1 - MOMENTUM) * (gradient - self._velocity)
        self._square += (1 - SMOOTHING) * (gradient * gradient - self._square)
        rate *= (1 - SMOOTHING**self._steps) ** 0.5 / (1 - MOMENTUM**self._steps)
        self._logits -= rate * self._velocity / (self._square**0.5 + 1e-6)
        self._logits = self._logits.clip(*LOGIT_RANGE)

    def _gradient(self, tables: _Goal, correlations: _Goal) -> Any:
        """Of the squared errors and the pull, by the logits, times the number of components."""
        logs = self._log_probabilities()
        probabilities = self._backend.module.exp(logs)
        mass = probabilities.mean(0)
        slope = tables.slope(probabilities)
        slope += correlations.slope(probabilities - mass)
        slope += self._mass_precision * (mass - self._mass)
        slope += INDEPENDENCE * (logs - self._log_mass)
        slope -= (probabilities * slope) @ self._membership @ self._membership.T
        return probabilities * slope

    def _log_probabilities(self) -> Any:
        """A softmax within each column."""
        totals = self._backend.module.exp(self._logits) @ self._membership
        return self._logits - self._backend.module.log(totals) @ self._membership.T
