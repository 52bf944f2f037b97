"""The Gaussian mechanism on counts whose labels are secret too."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from synthflow.confidential.mechanisms import noise


@dataclass(frozen=True)
class Threshold:
    """Costs ρ = 1/2σ² and δ, on counts to which one patient adds 1, under one label.

    If others have that label too, this is the Gaussian mechanism. If not, its count is 1, and
    it shows with a probability of at most δ. Unless it does, the output is as it would be
    without the patient.
    """

    rho: float
    delta: float

    sensitivity = 1

    @property
    def sigma(self) -> float:
        return self.sensitivity / math.sqrt(2 * self.rho)

    @property
    def least_count(self) -> int:
        """Discrete noise reaches m + 1 no more often than continuous noise reaches m."""
        return self.sensitivity + 1 + math.ceil(-NormalDist(0, self.sigma).inv_cdf(self.delta))

    def release(self, counts: Mapping[str, int]) -> dict[str, int]:
        """The noisy counts that pass, from the highest down: the order of `counts` is secret."""
        noisy = noise.add_discrete_gaussian(np.array(list(counts.values()), int), self.sigma)
        labels = list(counts)
        passed = [(labels[i], int(noisy[i])) for i in np.flatnonzero(noisy >= self.least_count)]
        return dict(sorted(passed, key=lambda each: (-each[1], each[0])))
