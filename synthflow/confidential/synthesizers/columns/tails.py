"""Counts beyond the bulk of a numeric column, where noise is larger than what it hides.

Believing the noise in a far bin would ruin the mean, and cutting the tail off would bias it. So
each bin is weighed against what a falling tail would hold, given the bin before it.
"""

import itertools

import numpy as np

from synthflow.confidential.synthesizers.columns.denoising import SURELY_FILLED
from synthflow.public.arrays import Floats, Ints

POWER = 3
"""The share of rows beyond a distance falls as this power of it."""
DOUBT = 1.2
"""The standard deviation of the logarithm of a guess."""
LARGEST_GUESS = 1.5  # in standard deviations of the noise

_NORMAL = np.linspace(-4, 4, 41)
_FACTORS = np.exp(DOUBT * _NORMAL - DOUBT**2 / 2)


def with_falling_tails(edges: Floats, counts: Floats, variances: Floats) -> tuple[Floats, Floats]:
    """The posterior counts and variances of the bins."""
    counts, variances = counts.copy(), variances.copy()
    scores = counts / np.sqrt(variances)
    sure = np.flatnonzero(scores >= min(SURELY_FILLED, scores.max()))
    shares = _tail_shares(edges, sure, counts[sure].clip(1))
    for outwards in np.arange(sure[0], -1, -1), np.arange(sure[-1], len(counts)):
        for inner, outer in itertools.pairwise(outwards):
            sigma = variances[outer] ** 0.5
            guess = np.clip(counts[inner] * shares[outer] / shares[inner], 0, LARGEST_GUESS * sigma)
            candidates = guess * _FACTORS
            surprise = (_NORMAL**2 + ((candidates - counts[outer]) / sigma) ** 2) / 2
            odds = np.exp(surprise.min() - surprise)
            odds /= odds.sum()
            counts[outer] = odds @ candidates
            variances[outer] = odds @ (candidates - counts[outer]) ** 2 + 1e-9
    return counts, variances


def _tail_shares(edges: Floats, bulk: Ints, weights: Floats) -> Floats:
    """What each bin would hold of a tail that starts in the middle of the bulk, up to a factor."""
    widths, centres = np.diff(edges), (edges[1:] + edges[:-1]) / 2
    middle = np.average(centres[bulk], weights=weights)
    scale = np.average(np.abs(centres[bulk] - middle) + widths[bulk], weights=weights)
    distances = 1 + np.abs(edges - middle) / scale
    return widths * (distances[1:] * distances[:-1]) ** (-(POWER + 1) / 2)
