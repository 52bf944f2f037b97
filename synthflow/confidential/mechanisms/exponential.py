"""The exponential mechanism."""

import math
from dataclasses import dataclass

from synthflow.confidential.mechanisms import noise
from synthflow.public.arrays import Ints


@dataclass(frozen=True)
class Exponential:
    """Picks a high score at a cost of ρ = ε²/8, where one patient moves each by at most Δ."""

    sensitivity: float
    rho: float

    @property
    def temperature(self) -> float:
        return 2 * self.sensitivity / math.sqrt(8 * self.rho)

    def release(self, scores: Ints) -> int:
        return noise.softmax_choice(scores, self.temperature)
