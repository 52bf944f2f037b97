"""Privacy costs as Rényi curves, and their conversion to and from (ε, δ).

A run is granted a line: a divergence of at most ρα at each order α up to some highest one.
Gaussian and exponential mechanisms lie on such a line at every order, and add their ρ.
"""

import math
from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from pydantic import Field

from synthflow.public.arrays import Floats

Epsilon = Annotated[float, Field(ge=0.001, le=1000)]
Delta = Annotated[float, Field(ge=1e-15, le=0.01)]
DEFAULT_DELTA = 1e-6

THRESHOLD_SHARE = 0.1
"""The part of δ that is set aside for noisy thresholds, whose cost is no Rényi curve."""
THRESHOLD_CHARGES = 1000
"""How many charges with thresholds that part pays for."""

_GEOMETRIC = 1 + 0.05 * 1.1 ** np.arange(160)
ORDERS: Floats = np.unique(np.where(_GEOMETRIC < 12, _GEOMETRIC.round(2), _GEOMETRIC.round()))


def conversion_gap(orders: Floats | float, delta: float) -> Floats:
    """ε less the Rényi divergence, at each order (Canonne, Kamath and Steinke, 2020)."""
    curve_delta = delta * (1 - THRESHOLD_SHARE)
    return np.log1p(-1 / orders) - np.log(curve_delta * orders) / (orders - 1)


def best_order(epsilon: float, delta: float) -> float:
    """The order at which (ε, δ) admits the largest ρ."""
    return float(ORDERS[np.argmax((epsilon - conversion_gap(ORDERS, delta)) / ORDERS)])


def largest_rho(epsilon: float, delta: float) -> float:
    order = best_order(epsilon, delta)
    # A hair less, so that rounding never carries a sum of shares past ε.
    return float(epsilon - conversion_gap(order, delta)) / order * (1 - 1e-9)


def epsilon_of_share(epsilon: float, delta: float, share: float) -> float:
    """What this share of a run's ρ costs by itself, rounded up."""
    part = Cost.line(share * largest_rho(epsilon, delta), best_order(epsilon, delta))
    return min(math.ceil(1000 * part.epsilon(delta)) / 1000, epsilon)


def largest_advantage(epsilon: float, delta: float) -> float:
    """The most by which any test says yes more often for a member than for an outsider."""
    without_delta = math.tanh(epsilon / 2)
    return without_delta + delta * (1 - without_delta)


def most_true_positives(false_positives: float, epsilon: float, delta: float) -> float:
    """The highest rate at which any test finds members, if it errs on outsiders at this rate."""
    return min(math.exp(min(epsilon, 100)) * false_positives + delta, 1)


def threshold_delta(delta: float) -> float:
    """The δ that one charge with noisy thresholds takes."""
    return delta * THRESHOLD_SHARE / THRESHOLD_CHARGES


@dataclass(frozen=True)
class Cost:
    """What a run may spend: a Rényi curve, and the δ of its noisy thresholds."""

    curve: dict[float, float]
    """The divergence at each order. Nothing is promised at an order that is absent."""
    delta: float = 0.0

    @classmethod
    def line(cls, rho: float, highest_order: float, delta: float = 0.0) -> Self:
        return cls(
            {order: rho * order for order in ORDERS[highest_order >= ORDERS].tolist()}, delta
        )

    def epsilon(self, delta: float) -> float:
        orders, divergences = np.array(list(self.curve.items())).T
        return max(float(np.min(divergences + conversion_gap(orders, delta))), 0.0)
