"""In rounds: privately pick the pair tables that the model gets most wrong, measure them, refit."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from synthflow.confidential.oracle import Oracle
from synthflow.confidential.synthesizers.columns import Estimates
from synthflow.confidential.synthesizers.mosaic.backend import Backend
from synthflow.confidential.synthesizers.mosaic.descent import Descent
from synthflow.confidential.synthesizers.mosaic.features import first_evidence, with_coarser_views
from synthflow.confidential.synthesizers.mosaic.moments import Moment
from synthflow.public.models.mixture import Mixture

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


def fit_pairs(
    oracle: Oracle, estimates: Estimates, products: Moment | None, components: int, backend: Backend
) -> Mixture:
    """Spends all that the Oracle has left."""
    rows = estimates.rows
    plan = Plan.of(rows / oracle.sigma(oracle.rho), len(estimates.histograms))
    marginals = estimates.marginals(plan.cells, plan.labels)
    layout = with_coarser_views(estimates.histograms, marginals)
    evidence = first_evidence(layout, marginals, products)
    masses = [marginal.cell_mass for marginal in marginals]
    descent = Descent(
        masses, MARGINAL_NOISE * estimates.sigma / rows, components, oracle.rng, backend
    )
    descent.run(evidence, FIRST_STEPS)

    rho_picking, rho_counting = (
        oracle.rho / plan.rounds * share for share in (PICKING_SHARE, 1 - PICKING_SHARE)
    )
    sigma = oracle.sigma(rho_counting, plan.picks)
    handicaps = NOISE_HANDICAP * sigma * np.outer(layout.sizes, layout.sizes)
    for _ in range(plan.rounds):
        shares = descent.probabilities() @ layout.spread
        expected = shares.T @ shares * (rows / components)
        pairs = oracle.pick_pairs(layout, expected, handicaps, plan.picks, rho_picking)
        tables = oracle.count([(layout.views[i], layout.views[j]) for i, j in pairs], rho_counting)
        for (i, j), table in zip(pairs, tables, strict=True):
            evidence.add(layout.spans[i], layout.spans[j], table.values / rows, (rows / sigma) ** 2)
        descent.run(evidence, ROUND_STEPS)
    descent.run(evidence, LAST_STEPS, settle=True)

    by_column = np.split(descent.probabilities(), layout.starts[1 : len(marginals)], axis=1)
    return Mixture(marginals, np.full(components, 1 / components), tuple(by_column))
