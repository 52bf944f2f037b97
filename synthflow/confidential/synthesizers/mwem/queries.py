"""A measured table, and the multiplicative update that it asks for."""

import math
from dataclasses import dataclass, field

import numpy as np

from synthflow.public.arrays import Floats

LARGEST_STEP = 1.0
"""Of a log weight in one update."""
USUAL_FACTOR = 1.0
"""How large a log factor is thought to be before it is measured."""
MARGIN_PASSES = 10


@dataclass(eq=False)
class Query:
    """A table of one or two columns, its noisy answer, and the factor that it has earned."""

    columns: tuple[int, ...]
    shares: Floats
    """The measured share of the rows in each cell."""
    sigma: float
    """The noise in each share."""
    log_factor: Floats = field(init=False)

    def __post_init__(self) -> None:
        self.log_factor = np.zeros(self.shares.shape)

    def average_in(self, shares: Floats, sigma: float) -> None:
        """Take a further answer, and weigh it against the earlier ones by precision."""
        trust = self.sigma**2 / (self.sigma**2 + sigma**2)
        self.shares = self.shares + trust * (shares - self.shares)
        self.sigma = sigma * math.sqrt(trust)

    def step(self, modelled: Floats) -> Floats:
        """The change in each cell's log weight: up where the model has too few rows.

        It is a Newton step on the squared error. A prior holds back cells that noise could fill.
        """
        prior = (self.sigma / USUAL_FACTOR) ** 2
        slope = modelled * (self.shares - modelled) - prior * self.log_factor
        curvature = modelled**2 + prior + 1e-18  # a cell may have no particle
        return np.clip(slope / curvature, -LARGEST_STEP, LARGEST_STEP)


def with_margins(table: Floats, row_sums: Floats, column_sums: Floats) -> Floats:
    """The nearest table that has these sums and no negative cell."""
    for _ in range(MARGIN_PASSES):
        table = _shifted(_shifted(table, row_sums).T, column_sums).T
    return table.clip(0)


def _shifted(table: Floats, sums: Floats) -> Floats:
    """Each row moved by a constant, so that its positive cells add up to its entry in `sums`."""
    largest_first = -np.sort(-table)
    excess = (largest_first.cumsum(axis=1) - sums[:, None]) / np.arange(1, table.shape[1] + 1)
    return table - excess.max(axis=1, keepdims=True)
