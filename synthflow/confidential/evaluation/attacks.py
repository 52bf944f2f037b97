"""Attacks on a synthetic table, each tried on members and on as many held-out outsiders.

What works as well on outsiders is knowledge of the population, and no leak. So each attack's
figure is its advantage: 0 where it cannot tell the two apart, and 1 where it always can.
"""

import math

import numpy as np

from synthflow.confidential.data.table import Table
from synthflow.confidential.evaluation.neighbours import Space, taken
from synthflow.confidential.evaluation.partitions import partition
from synthflow.public.arrays import Columns, Floats, Ints, Mask
from synthflow.public.estimates import Estimate
from synthflow.public.studies.runs import Attack, Exposure

MOST_PERSONS = 1000
"""On each side."""
MOST_SECRETS = 8
CLOSEST_SHARE = 0.2
SIGMAS = 3.29
"""Of an interval that holds the truth 999 times in 1,000, since a study draws many."""


class Attacks:
    def __init__(self, members: Table, outsiders: Table) -> None:
        """One row stands for each patient, so that the trials are independent."""
        rng, schema = np.random.default_rng(0), members.schema
        ours, theirs = one_row_each(members, rng), one_row_each(outsiders, rng)
        each_side = min(len(ours), len(theirs), MOST_PERSONS)
        inside, outside = members.columns, outsiders.columns
        both = {
            k: np.append(inside[k][ours[:each_side]], outside[k][theirs[:each_side]])
            for k in inside
        }
        order = rng.permutation(2 * each_side)  # which then breaks ties by lot
        self._persons = taken(both, order)
        self._is_member = order < each_side
        self._space = Space(schema, self._persons)
        others = self._space.closest_other(self._persons)
        self._isolation = self._space.distances(self._persons, self._persons, others)
        secrets = rng.permutation(list(schema.modelled))[:MOST_SECRETS].tolist()
        self._secrets = [partition(k, schema.modelled[k], self._persons[k]) for k in secrets]
        self._secret_of = order % each_side % len(secrets)

    def on(self, synthetic: Columns) -> Exposure:
        closest = self._space.closest(self._persons, synthetic)
        distances = self._space.distances(self._persons, synthetic, closest)
        # A close row says more about someone who is far from everybody else.
        unusual = distances / (distances + self._isolation).clip(1e-12)
        advantages: dict[Attack, Estimate] = {
            "membership": self._naming(unusual, 0.5, both_ways=True),
            "dcr": self._naming(distances, CLOSEST_SHARE, both_ways=False),
        }
        if len(self._secrets) > 1:
            right = self._guess_secrets(synthetic)
            advantages["attribute"] = _difference(right[self._is_member], right[~self._is_member])
        return Exposure(
            advantages=advantages,
            dcr_members=float(np.median(distances[self._is_member])),
            dcr_outsiders=float(np.median(distances[~self._is_member])),
        )

    def _naming(self, scores: Floats, share: float, both_ways: bool) -> Estimate:
        """Call those with the lowest scores members and, if `both_ways`, the rest outsiders."""
        ranked = self._is_member[np.argsort(scores, kind="stable")]
        named, rest = np.split(ranked, [math.ceil(share * len(ranked))])
        return rate(np.append(named, ~rest) if both_ways else named).scaled(2, -1)

    def _guess_secrets(self, synthetic: Columns) -> Mask:
        """Whether the row closest in all other columns has each person's secret label or decile."""
        right = np.zeros(len(self._is_member), bool)
        for number in np.unique(self._secret_of):
            cells, asked = self._secrets[number], np.flatnonzero(self._secret_of == number)
            persons, name = taken(self._persons, asked), cells.column
            guesses = synthetic[name][self._space.closest(persons, synthetic, without=name)]
            right[asked] = cells.codes(guesses) == cells.codes(persons[name])
        return right


def one_row_each(table: Table, rng: np.random.Generator) -> Ints:
    """In a random order."""
    shuffled = rng.permutation(len(table))
    return rng.permutation(shuffled[np.unique(table.patients[shuffled], return_index=True)[1]])


def rate(successes: Mask) -> Estimate:
    """With Wilson's interval."""
    share, prior = float(successes.mean()), SIGMAS**2 / len(successes)
    middle = (share + prior / 2) / (1 + prior)
    band = math.sqrt(prior * share * (1 - share) + prior**2 / 4) / (1 + prior)
    return Estimate(value=share, low=middle - band, high=middle + band)


def _difference(first: Mask, second: Mask) -> Estimate:
    """Of two rates, with Newcombe's interval."""
    a, b = rate(first), rate(second)
    value = a.value - b.value
    return Estimate(
        value=value,
        low=value - math.hypot(a.value - a.low, b.high - b.value),
        high=value + math.hypot(a.high - a.value, b.value - b.low),
    )
