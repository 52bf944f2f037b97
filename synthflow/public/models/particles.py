"""A distribution over the columns' cells, held as a weighted list of made-up rows."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from synthflow.public.arrays import Columns, Stored
from synthflow.public.encoding import Marginal
from synthflow.public.models.drawing import resampled


@dataclass(frozen=True, eq=False)
class Particles:
    """A row picks a particle, and then a fresh value within each of that particle's cells."""

    marginals: tuple[Marginal, ...]
    codes: Stored
    """(columns, particles) each particle's cell in each column."""
    weights: Stored
    """(particles,) summing to one."""
    kind: Literal["particles"] = "particles"

    def draw(self, rows: int, rng: np.random.Generator) -> Columns:
        picked = self.codes[:, resampled(self.weights, rows, rng)]
        return {
            marginal.column: marginal.values(codes, rng)
            for marginal, codes in zip(self.marginals, picked, strict=True)
        }
