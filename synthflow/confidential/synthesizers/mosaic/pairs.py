"""In rounds: privately pick the pair tables that the model gets most wrong, measure them, refit."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from synthflow.confidential.oracle import Noisy, Oracle
from synthflow.confidential.synthesizers.columns import Estimates
from synthflow.confidential.synthesizers.mosaic.backend import Backend
from synthflow.confidential.synthesizers.mosaic.descent import Descent
from synthflow.confidential.synthesizers.mosaic.features import first_evidence
from synthflow.confidential.synthesizers.mosaic.moments import Moment
from synthflow.public.arrays import Floats
from synthflow.public.encoding import Marginal
from synthflow.public.models.mixture import Mixture
from synthflow.public.pairs import PairLayout

PICKING_SHARE = 0.1
SIGNAL_PER_PICK = 35
MOST_PICKS_PER_COLUMN = 4
MOST_ROUNDS = 16
MOST_CELLS_IN_ALL = 1500
"""A step's time grows with the square of this."""
FIRST_STEPS, ROUND_STEPS, LAST_STEPS = 60, 25, 200
NOISE_HANDICAP = 0.45
"""For each cell of a table, in standard deviations: the error that measuring it would leave."""
MARGINAL_NOISE = 0.5
"""Of a cell's mass after denoising, against one raw count's."""

Pair = tuple[int, int]
"""Two views of a layout."""


class Effort(NamedTuple):
    """How large a mixture to fit, and with what."""

    components: int
    rng: np.random.Generator
    backend: Backend


@dataclass(frozen=True)
class Plan:
    """How many tables to measure, and how fine. More rows or more budget buy more of both."""

    rounds: int
    picks: int
    """In each round."""
    cells: int
    labels: int

    @classmethod
    def of(cls, signal: float, columns: int) -> Self:
        """`signal` is the row count over the noise that the whole budget would leave in it."""
        total = int(np.clip(signal / SIGNAL_PER_PICK, columns, MOST_PICKS_PER_COLUMN * columns))
        picks = min(math.ceil(total / MOST_ROUNDS), columns // 2)
        room = max(MOST_CELLS_IN_ALL // columns, 4)
        cells = int(np.clip(3.3 * signal**0.18, 6, 32))
        return cls(math.ceil(total / picks), picks, min(cells, room), min(room, 128))


class PairFit:
    """A mixture on its way to the columns, the moments and the pair tables that it was shown."""

    def __init__(
        self,
        estimates: Estimates,
        marginals: tuple[Marginal, ...],
        layout: PairLayout,
        products: Moment | None,
        effort: Effort,
    ) -> None:
        self.rows, self.marginals, self.layout = estimates.rows, marginals, layout
        self._evidence = first_evidence(layout, marginals, products)
        masses = [marginal.cell_mass for marginal in marginals]
        self._descent = Descent(masses, MARGINAL_NOISE * estimates.sigma / self.rows, *effort)
        self._descent.run(self._evidence, FIRST_STEPS)

    def expected_counts(self) -> Floats:
        """For all of the layout's cells against all."""
        shares = self._descent.probabilities() @ self.layout.spread
        return shares.T @ shares * (self.rows / len(shares))

    def learn(self, pairs: Sequence[Pair], tables: Sequence[Noisy], steps: int) -> None:
        spans = self.layout.spans
        for (i, j), table in zip(pairs, tables, strict=True):
            precision = (self.rows / table.sigma) ** 2
            self._evidence.add(spans[i], spans[j], table.values / self.rows, precision)
        self._descent.run(self._evidence, steps)

    def settled(self) -> Mixture:
        self._descent.run(self._evidence, LAST_STEPS, settle=True)
        cells = self._descent.probabilities()
        by_column = np.split(cells, self.layout.starts[1 : len(self.marginals)], axis=1)
        return Mixture(self.marginals, np.full(len(cells), 1 / len(cells)), tuple(by_column))


def learn_worst_pairs(oracle: Oracle, fit: PairFit, plan: Plan) -> list[Pair]:
    """Spends all that the Oracle has left. Returns the pairs that it measured."""
    layout, measured = fit.layout, []
    rho_picking, rho_counting = (
        oracle.rho / plan.rounds * share for share in (PICKING_SHARE, 1 - PICKING_SHARE)
    )
    sigma = oracle.sigma(rho_counting, plan.picks)
    handicaps = NOISE_HANDICAP * sigma * np.outer(layout.sizes, layout.sizes)
    for _ in range(plan.rounds):
        pairs = oracle.pick_pairs(layout, fit.expected_counts(), handicaps, plan.picks, rho_picking)
        fit.learn(pairs, count_pairs(oracle, layout, pairs, rho_counting), ROUND_STEPS)
        measured += pairs
    return measured


def count_pairs(
    oracle: Oracle, layout: PairLayout, pairs: Sequence[Pair], rho: float
) -> list[Noisy]:
    return oracle.count([(layout.views[i], layout.views[j]) for i, j in pairs], rho)
