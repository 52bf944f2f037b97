"""The Gaussian mechanism on a Poisson sample of the patients: one step of DP-SGD."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from synthflow.confidential.mechanisms import noise
from synthflow.public.accounting import ORDERS
from synthflow.public.arrays import Floats, Ints

HIGHEST_PRICED_ORDER = 1000  # Opacus's binomials overflow soon after
BISECTIONS = 24


@dataclass(frozen=True)
class SampledGaussian:
    """Noise on a sum over `batch`, to which one patient adds at most Δ in Euclidean length."""

    sensitivity: float
    rate: float
    multiplier: float
    """σ/Δ"""
    highest_order: float

    @classmethod
    def costing(cls, rho: float, sensitivity: float, rate: float, highest_order: float) -> Self:
        """The mechanism with the least noise that costs no more than `rho`."""
        enough = 1 / math.sqrt(2 * rho)  # even without sampling
        too_little = enough * rate / 2
        # The highest order is the dearest as a rule, and pricing it alone is quick.
        order = _charged_orders(highest_order)[-1]
        for _ in range(BISECTIONS):
            middle = math.sqrt(too_little * enough)
            if _slope(rate, middle, order) > rho:
                too_little = middle
            else:
                enough = middle
        mechanism = cls(sensitivity, rate, enough * (1 + 1e-9), highest_order)
        while mechanism.rho > rho:
            mechanism = replace(mechanism, multiplier=mechanism.multiplier * 1.002)
        return mechanism

    @property
    def sigma(self) -> float:
        return self.sensitivity * self.multiplier

    @cached_property
    def rho(self) -> float:
        """The slope of the lowest line ρα that is above the Rényi curve at each charged order."""
        orders = _charged_orders(self.highest_order)
        return max(_slope(self.rate, self.multiplier, order) for order in orders)

    def batch(self, patients: int) -> Ints:
        """Each patient with probability `rate`. The cost holds only while this stays secret."""
        return np.flatnonzero(noise.uniforms(patients) < self.rate)

    def release(self, exact: Floats) -> Floats:
        return noise.add_gaussian(exact, self.sigma)


def _charged_orders(highest_order: float) -> list[float]:
    return ORDERS[highest_order >= ORDERS].tolist()


def _slope(rate: float, multiplier: float, order: float) -> float:
    """The Rényi divergence of this order, divided by the order."""
    unsampled = 1 / (2 * multiplier**2)
    if rate == 1 or order > HIGHEST_PRICED_ORDER:
        return unsampled
    from synthflow.confidential.opacus_parts import compute_rdp

    slope = compute_rdp(q=rate, noise_multiplier=multiplier, steps=1, orders=order) / order
    return float(np.fmin(slope, unsampled))
