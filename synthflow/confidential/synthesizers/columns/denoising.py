"""From noisy counts to counts that are never negative, add up, and invent no far-off rows."""

from collections.abc import Sequence

import numpy as np

from synthflow.public.arrays import Floats, Mask

SURELY_FILLED = 4.0  # in standard deviations of the noise, as are the next two
LIKELY_FILLED = 2.5
TAIL_EVIDENCE = 0.5
TAIL_EVIDENCE_PER_REACH = 0.7


def combine(passes: Sequence[tuple[Floats, Floats]], sigma: float) -> tuple[Floats, Floats]:
    """Least-squares counts and variances for the finest bins, from nested (edges, counts)."""
    finest = passes[-1][0]
    if len(passes) == 1:
        return passes[0][1], np.full(len(finest), sigma**2)
    # The last edge stands for the gap, whose count is the last of every pass.
    parents = [np.searchsorted(edges, finest, side="right") - 1 for edges, _ in passes]
    inverse = np.linalg.inv(sum(np.equal.outer(parent, parent) for parent in parents))
    summed = sum(counts[parent] for parent, (_, counts) in zip(parents, passes, strict=True))
    return inverse @ summed, np.diag(inverse) * sigma**2


def filled_range(edges: Floats, counts: Floats, variances: Floats) -> Mask:
    """The bins from the lowest to the highest that holds rows.

    Noise in a far bin would ruin the mean, so a tail needs more evidence the further it reaches.
    """
    scores = counts / np.sqrt(variances)
    sure = np.flatnonzero(scores >= min(SURELY_FILLED, scores.max()))
    centres = (edges[1:] + edges[:-1]) / 2
    weights = np.cumsum(counts[sure].clip(1))
    middle = centres[sure[np.searchsorted(weights, weights[-1] / 2)]]
    reach = np.abs(centres - middle) / (edges[sure[-1] + 1] - edges[sure[0]])
    evidence = scores - TAIL_EVIDENCE - TAIL_EVIDENCE_PER_REACH * np.log(reach.clip(1))
    below, above = evidence[: sure[0]][::-1], evidence[sure[-1] + 1 :]
    lower, higher = (np.argmax(np.cumsum(np.append(0, tail))) for tail in (below, above))
    places = np.arange(len(counts))
    return (sure[0] - lower <= places) & (places <= sure[-1] + higher)


def plausible_counts(counts: Floats, variances: Floats, allowed: Mask, total: float) -> Floats:
    """The nearest counts that are not negative, lie in allowed bins and add up to `total`."""
    scores = np.where(allowed, counts / np.sqrt(variances), -np.inf)
    others = allowed & (np.arange(len(counts)) != scores.argmax())
    is_constant = (
        counts[scores.argmax()] > 0.9 * total
        and scores[others].max(initial=0) < SURELY_FILLED
        and counts[others].sum() < LIKELY_FILLED * np.sqrt(variances[others].sum())
    )
    kept = allowed & ~others if is_constant else allowed.copy()
    while True:
        fitted = counts + (total - counts[kept].sum()) * variances / variances[kept].sum()
        if (fitted[kept] > 0).all():
            return np.where(kept, fitted, 0)
        kept &= fitted > 0
