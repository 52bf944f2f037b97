"""Each numeric column's sum under each label, and under each other column's gaps.

These are the many weak effects that a regression adds up. No one of them would earn a pair table,
and measured together they cost far less.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from synthflow.confidential.oracle import Noisy, Oracle
from synthflow.confidential.synthesizers.columns import Estimates
from synthflow.confidential.synthesizers.mosaic.moments import standardising
from synthflow.public.arrays import Floats, Ints
from synthflow.public.embedding import Embedding
from synthflow.public.encoding import Cells, Marginal
from synthflow.public.groups import Groups

SHARE_PER_PAIR = 0.75
"""Of what the pair tables would get, times the share of all pairs that trends cover."""
LARGEST_SHARE = 0.4
LEAST_GAPS = 0.02
RARE = 0.015
"""Smaller groups get more weight, until they are about this small a share of the rows."""
WEIGHT_STEPS = 8
TRIAL_ROWS = 500


@dataclass(frozen=True, eq=False)
class Trend:
    """For groups of one column, the noisy sums of their rows' vectors, over the row count."""

    column: str
    groups: Ints
    """The cells of a labelled column. For a numeric one [0], which stands for its gaps."""
    mass: Floats
    sums: Floats
    """(groups, embedded columns)"""
    sigma: Floats
    """(groups, 1)"""


@dataclass(frozen=True, eq=False)
class Trends:
    embedding: Embedding
    groups: Groups
    share: float
    """Of what the Oracle has left when they are asked."""

    @classmethod
    def choose(cls, estimates: Estimates, marginals: Sequence[Marginal]) -> Self | None:
        """None if the table has no numbers, or no groups to set them against."""
        embedding = standardising(estimates)
        if embedding is None:
            return None
        grouping = [
            (_by_gap if histogram.is_numeric else _by_label)(marginal)
            for histogram, marginal in zip(estimates.histograms, marginals, strict=True)
            if marginal.cells.size > 1 and embedding.columns != (marginal.column,)
            if not histogram.is_numeric or LEAST_GAPS < marginal.mass[-1] < 1 - LEAST_GAPS
        ]
        if not grouping:
            return None
        partitions, masses, weights = zip(*grouping, strict=True)
        mean = sum(mass @ each**2 for mass, each in zip(masses, weights, strict=True))
        variance = sum(m @ w**4 - (m @ w**2) ** 2 for m, w in zip(masses, weights, strict=True))
        radius = float(np.sqrt(mean + np.sqrt(max(variance, 0))))  # which few rows pass
        covered = len(embedding.columns) * len(partitions) / math.comb(len(marginals), 2)
        share = min(SHARE_PER_PAIR * covered, LARGEST_SHARE)
        return cls(embedding, Groups(partitions, np.concatenate(weights), radius), share)

    def ask(self, oracle: Oracle) -> Noisy:
        return oracle.sum_vectors_by(self.groups, self.embedding, oracle.rho * self.share)

    def read(
        self, answer: Noisy, rows: float, marginals: Sequence[Marginal], rng: np.random.Generator
    ) -> Iterator[Trend]:
        """Takes the weights out again, and what shortening did to each group on average."""
        by_name, groups = {each.column: each for each in marginals}, self.groups
        sums, weights = (np.split(x, groups.starts[1:-1]) for x in (answer.values, groups.weights))
        trial = [
            rng.choice(each[cells.of_bin] ** 2, TRIAL_ROWS, p=by_name[cells.column].mass)
            for cells, each in zip(groups.partitions, weights, strict=True)
        ]
        total = sum(trial)
        for cells, weight, own, part in zip(groups.partitions, weights, trial, sums, strict=True):
            seen = np.flatnonzero(weight)
            mass = np.bincount(cells.of_bin, by_name[cells.column].mass)[seen].astype(float)
            kept = groups.shortening(np.add.outer(weight[seen] ** 2, total - own)).mean(axis=1)
            divisor = (rows * weight[seen] * kept)[:, None]
            means, sigma = part[seen] / divisor, answer.sigma / divisor
            yield Trend(cells.column, seen, mass, means, sigma)


def _by_label(marginal: Marginal) -> tuple[Cells, Floats, Floats]:
    """Groups, masses and weights. A majority is not measured: it is what the others leave."""
    mass = marginal.cell_mass
    return marginal.cells, mass, _weights(mass) * (mass <= 0.5)


def _by_gap(marginal: Marginal) -> tuple[Cells, Floats, Floats]:
    cells = marginal.cells.merged(np.append(np.ones(marginal.cells.size - 1, int), 0))
    mass = np.bincount(cells.of_bin, marginal.mass).astype(float)
    return cells, mass, _weights(mass) * [1, 0]


def _weights(mass: Floats) -> Floats:
    return np.rint(WEIGHT_STEPS / np.sqrt(mass + RARE))
