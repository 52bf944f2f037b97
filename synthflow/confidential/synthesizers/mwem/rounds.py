"""MWEM's rounds: pick the tables that the weights get most wrong, measure them, and update."""

import math

import numpy as np
from pydantic import Field

from synthflow.confidential.oracle import Oracle
from synthflow.confidential.synthesizers.columns import measure_columns
from synthflow.confidential.synthesizers.mwem.weights import Weights
from synthflow.public.models.particles import Particles
from synthflow.public.pairs import PairLayout
from synthflow.public.spec import Spec

COLUMNS_SHARE = 0.3
PICKING_SHARE = 0.15
COLUMNS_PER_PICK = 4
HANDICAP = 0.5
"""For each cell of a table, in standard deviations of the noise that measuring it would bring."""


class Settings(Spec):
    rounds: int | None = Field(None, ge=1, le=1000)
    """Rounds, from 1 to 1000. Each measures one table for every four columns."""
    cells: int | None = Field(None, ge=2, le=64)
    """Into how many ranges a numeric column is cut, from 2 to 64."""
    updates: int = Field(3, ge=1, le=100)
    """How often a round goes over all answers so far, from 1 to 100."""
    particles: int = Field(30_000, ge=100, le=1_000_000)
    """How many made-up rows carry the weights, from 100 to a million."""


def fit(oracle: Oracle, settings: Settings, _device: str) -> Particles:
    columns = len(oracle.schema.modelled)
    estimates = measure_columns(oracle, oracle.rho * (COLUMNS_SHARE if columns > 1 else 1))
    signal = estimates.signal
    marginals = estimates.marginals(settings.cells or _usual_cells(signal))
    weights = Weights(marginals, settings.particles, oracle.rng)
    if columns == 1:
        return weights.sampler()

    layout = PairLayout([each.cells for each in marginals])
    picks = max(columns // COLUMNS_PER_PICK, 1)
    rounds = settings.rounds or math.ceil(_tables_per_column(signal) * columns / picks)
    for rounds_left in range(rounds, 0, -1):
        _measure_worst(oracle, oracle.rho / rounds_left, weights, layout, picks, estimates.rows)
        for _ in range(settings.updates):
            weights.update()
    return weights.sampler()


def _measure_worst(
    oracle: Oracle, rho: float, weights: Weights, layout: PairLayout, picks: int, rows: float
) -> None:
    picking, counting = rho * PICKING_SHARE, rho * (1 - PICKING_SHARE)
    handicaps = HANDICAP * oracle.sigma(counting, picks) * np.outer(layout.sizes, layout.sizes)
    pairs = oracle.pick_pairs(layout, rows * weights.pair_shares(layout), handicaps, picks, picking)
    tables = oracle.count([[layout.views[i] for i in pair] for pair in pairs], counting)
    for pair, noisy in zip(pairs, tables, strict=True):
        weights.add(pair, noisy.values / rows, noisy.sigma / rows)


def _usual_cells(signal: float) -> int:
    """So many that the average cell of a pair's table stays above the noise."""
    return int(np.clip(0.6 * math.sqrt(signal), 2, 32))


def _tables_per_column(signal: float) -> float:
    return float(np.clip(math.log10(signal), 1, 4))
