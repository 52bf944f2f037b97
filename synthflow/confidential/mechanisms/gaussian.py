"""The discrete Gaussian mechanism."""

import math
from dataclasses import dataclass

from synthflow.confidential.mechanisms import noise
from synthflow.public.arrays import Ints


@dataclass(frozen=True)
class Gaussian:
    """Costs ρ = Δ²/2σ² on integers that one patient moves by at most Δ in Euclidean length."""

    sensitivity: float
    rho: float

    @property
    def sigma(self) -> float:
        return self.sensitivity / math.sqrt(2 * self.rho)

    def release(self, exact: Ints) -> Ints:
        return noise.add_discrete_gaussian(exact, self.sigma)
