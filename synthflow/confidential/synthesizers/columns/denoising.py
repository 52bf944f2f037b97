"""From noisy counts to counts that are never negative and add up."""

from collections.abc import Sequence

import numpy as np

from synthflow.public.arrays import Floats, Mask

SURELY_FILLED = 4.0  # in standard deviations of the noise, as are the next three
LIKELY_FILLED = 2.5
NOT_CONSTANT = 3.0
NEGLIGIBLE = 0.05


def combine(passes: Sequence[tuple[Floats, Floats]], sigma: float) -> tuple[Floats, Floats]:
    """Least-squares counts and variances for the finest bins, from nested (edges, counts)."""
    finest = passes[-1][0]
    if len(passes) == 1:
        return passes[0][1].copy(), np.full(len(finest), sigma**2)
    # The last edge stands for the gap, whose count is the last of every pass.
    parents = [np.searchsorted(edges, finest, side="right") - 1 for edges, _ in passes]
    inverse = np.linalg.inv(sum(np.equal.outer(parent, parent) for parent in parents))
    summed = sum(counts[parent] for parent, (_, counts) in zip(parents, passes, strict=True))
    return inverse @ summed, np.diag(inverse) * sigma**2


def plausible_counts(counts: Floats, variances: Floats, allowed: Mask, total: float) -> Floats:
    """The nearest counts that are not negative, lie in allowed bins and add up to `total`."""
    scores = np.where(allowed, counts / np.sqrt(variances), -np.inf)
    top = scores.argmax()
    others = allowed & (np.arange(len(counts)) != top)
    doubt = np.sqrt(max(variances[others].sum(), variances[top]))
    is_constant = (
        counts[top] > 0.9 * total
        and scores[others].max(initial=0) < SURELY_FILLED
        and counts[others].sum() < NOT_CONSTANT * doubt
    )
    kept = allowed & ~others if is_constant else allowed.copy()
    while True:
        fitted = counts + (total - counts[kept].sum()) * variances / variances[kept].sum()
        if (fitted[kept] > 0).all():
            return np.where(kept, fitted, 0)
        kept &= fitted > 0
