"""Counts beyond the bulk of a numeric column, where noise is larger than what it hides.

Believing the noise in a far bin would ruin the mean, and cutting the tail off would bias it. So
each bin is weighed against what a falling tail would hold, given the bin before it.
"""

import itertools

import numpy as np

from synthflow.confidential.synthesizers.columns.denoising import LIKELY_FILLED, SURELY_FILLED
from synthflow.public.arrays import Floats

POWERS = (2.5, 15)
"""The share of rows beyond a distance falls as a power of it, in this range."""
LAST_STRETCH = 4
"""The power is read off where the rows beyond fall by this factor."""
DOUBT = 1.2
"""The standard deviation of the logarithm of a guess."""
LARGEST_GUESS = 1.5  # in standard deviations of the noise

NEAR_BOUND = 20
"""In the bulk's spreads. Rows often pile up at such a bound, and a false pile harms little."""

_NORMAL = np.linspace(-4, 4, 41)
_FACTORS = np.exp(DOUBT * _NORMAL - DOUBT**2 / 2)


def with_falling_tails(edges: Floats, counts: Floats, variances: Floats) -> tuple[Floats, Floats]:
    """The posterior counts and variances of the bins."""
    scores = counts / np.sqrt(variances)
    bulk = np.where(scores >= min(SURELY_FILLED, scores.max()), counts.clip(1), 0)
    counts, variances = counts.copy(), variances.copy()
    _follow_upper_tail(edges, bulk, counts, variances)
    _follow_upper_tail(-edges[::-1], bulk[::-1], counts[::-1], variances[::-1])
    return counts, variances


def _follow_upper_tail(edges: Floats, bulk: Floats, counts: Floats, variances: Floats) -> None:
    """Changes `counts` and `variances` above the last bin of the `bulk`."""
    widths, centres = np.diff(edges), (edges[1:] + edges[:-1]) / 2
    middle = np.average(centres, weights=bulk)
    scale = np.average(np.abs(centres - middle) + widths, weights=bulk)
    distances = 1 + (edges - middle).clip(0) / scale
    if distances[-1] < NEAR_BOUND and counts[-1] > LIKELY_FILLED * variances[-1] ** 0.5:
        return
    last = np.flatnonzero(bulk)[-1]
    power = _power(distances[: last + 1], counts[: last + 3].clip(0))
    log_shares = np.log(widths) - (power + 1) / 2 * np.log(distances[1:] * distances[:-1])
    for inner, outer in itertools.pairwise(range(last, len(counts))):
        sigma = variances[outer] ** 0.5
        guess = counts[inner] * np.exp(log_shares[outer] - log_shares[inner])
        candidates = np.clip(guess, 0, LARGEST_GUESS * sigma) * _FACTORS
        surprise = (_NORMAL**2 + ((candidates - counts[outer]) / sigma) ** 2) / 2
        odds = np.exp(surprise.min() - surprise)
        odds /= odds.sum()
        counts[outer] = odds @ candidates
        variances[outer] = odds @ (candidates - counts[outer]) ** 2 + 1e-9


def _power(distances: Floats, counts: Floats) -> float:
    """How fast the last stretch of the visible tail falls."""
    beyond = np.cumsum(counts[::-1])[::-1][: len(distances)] + 1
    start = int(np.argmin(np.abs(np.log(beyond / (LAST_STRETCH * beyond[-1])))))
    span = np.log(distances[-1] / distances[start])
    power = np.log(beyond[start] / beyond[-1]) / span if span > 0 else 0
    return float(np.clip(power, *POWERS))
