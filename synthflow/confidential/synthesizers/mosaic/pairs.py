"""In rounds: privately pick the pair tables that the model gets most wrong, measure them, refit."""

from collections.abc import Sequence

import numpy as np

from synthflow.confidential.oracle import Noisy, Oracle
from synthflow.confidential.synthesizers.mosaic.descent import Descent
from synthflow.confidential.synthesizers.mosaic.plan import Plan
from synthflow.public.pairs import PairLayout

PICKING_SHARE = 0.1
FIRST_STEPS, ROUND_STEPS, MOST_STEPS = 30, 15, 240
NOISE_HANDICAP = 0.33
"""For each cell of a table, in standard deviations: the error that measuring it would leave."""

Pair = tuple[int, int]
"""Two views of a layout."""


def learn_worst_pairs(oracle: Oracle, descent: Descent, plan: Plan) -> list[Pair]:
    """Spends all that the Oracle has left. Returns the pairs that it measured."""
    evidence, layout = descent.evidence, descent.evidence.layout
    measured: list[Pair] = []
    rho_picking, rho_counting = (
        oracle.rho / plan.rounds * share for share in (PICKING_SHARE, 1 - PICKING_SHARE)
    )
    sigma = oracle.sigma(rho_counting, plan.picks)
    handicaps = NOISE_HANDICAP * sigma * np.outer(layout.sizes, layout.sizes)
    steps = min(ROUND_STEPS, MOST_STEPS // plan.rounds)
    for _ in range(plan.rounds):
        descent.run(steps if measured else FIRST_STEPS)
        shares = descent.probabilities() @ layout.spread
        expected = shares.T @ shares * (evidence.rows / len(shares))
        pairs = oracle.pick_pairs(layout, expected, handicaps, plan.picks, rho_picking)
        evidence.add_tables(pairs, count_pairs(oracle, layout, pairs, rho_counting))
        measured += pairs
    return measured


def count_pairs(
    oracle: Oracle, layout: PairLayout, pairs: Sequence[Pair], rho: float
) -> list[Noisy]:
    return oracle.count([(layout.views[i], layout.views[j]) for i, j in pairs], rho)
