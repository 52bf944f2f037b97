"""Membership inference: was this patient among those that a model was trained on?

A model fits its own rows better than others. But some rows are easy for any model, so a row's
fit is taken less that of a model that never saw it (Watson et al., 2022).
"""

import math

import numpy as np
from sklearn.metrics import roc_auc_score

from synthflow.confidential.evaluation.accuracy import Guesses
from synthflow.confidential.evaluation.attacks import SIGMAS, rate
from synthflow.public.accounting import largest_advantage, most_true_positives
from synthflow.public.arrays import Floats, Mask
from synthflow.public.estimates import Estimate
from synthflow.public.predictors.assessment import Finding, Membership

FALSE_POSITIVE_RATES = (0.001, 0.01, 0.1)
LEAST_CHANCE = 1e-3


def fit_of(guesses: Guesses, truth: Floats) -> Floats:
    """(rows,), higher where the model is nearer the truth."""
    if guesses.named is None:
        return -np.abs(guesses.estimates - truth)
    return np.log(guesses.estimates[np.arange(len(truth)), truth.astype(int)] + LEAST_CHANCE)


def membership(scores: Floats, is_member: Mask, epsilon: float, delta: float) -> Membership:
    """Name those with the highest scores, and hold the result against this guarantee."""
    members, outsiders = scores[is_member], scores[~is_member]
    area = roc_auc_score(is_member, scores)
    band = SIGMAS * math.sqrt((len(scores) + 1) / (12 * len(members) * len(outsiders)))
    auc = Estimate(value=area, low=max(area - band, 0), high=min(area + band, 1))
    breaks = auc.low > (1 + largest_advantage(epsilon, delta)) / 2
    leaks, true_positives = auc.low > 0.5, {}
    for allowed in FALSE_POSITIVE_RATES:
        cut = np.quantile(outsiders, 1 - allowed, method="higher")
        found, mistaken = rate(members > cut), rate(outsiders > cut)
        true_positives[allowed] = found
        leaks |= found.low > mistaken.high
        breaks |= found.low > most_true_positives(mistaken.high, epsilon, delta)
    finding: Finding = "beyond ε" if breaks else "leak" if leaks else "none found"
    return Membership(
        patients_each=len(members), auc=auc, true_positives=true_positives, finding=finding
    )
