"""Random choices that samplers share."""

import numpy as np

from synthflow.public.arrays import Floats, Ints


def resampled(weights: Floats, count: int, rng: np.random.Generator) -> Ints:
    """Indices in random order, each as often as its weight says, give or take one."""
    positions = (rng.permutation(count) + rng.random()) / count
    return np.searchsorted(np.cumsum(weights)[:-1], positions, side="right")


def softmax_draws(logits: Floats, rng: np.random.Generator) -> Ints:
    """(rows,) an outcome for each line of `logits`, which is (rows, outcomes)."""
    by_outcome = np.ascontiguousarray(logits.T)  # NumPy is slow along a short last axis
    ends = np.cumsum(np.exp(by_outcome - by_outcome.max(axis=0)), axis=0)
    return (ends[:-1] <= rng.random(len(logits)) * ends[-1]).sum(axis=0)
