"""Multiplicative weights over every possible row, without listing the rows.

A row's weight is a product with one factor for each measured table. Particles, drawn from those
weights, stand in for the domain wherever a sum over it is needed.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from synthflow.public.arrays import Floats, Ints
from synthflow.public.encoding import Marginal
from synthflow.public.models.drawing import resampled, softmax_draws
from synthflow.public.models.particles import Particles
from synthflow.public.pairs import PairLayout

LARGEST_STEP = 1.0
"""Of a log weight in one update."""
USUAL_FACTOR = 1.0
"""How large a log factor is thought to be before it is measured."""
LEAST_EFFECTIVE_SHARE = 0.6
"""Particles are redrawn once uneven weights make them worth less than this share of them."""
CHUNK_PARTICLES = 4096


@dataclass(eq=False)
class Query:
    """A table of one or two columns, its noisy answer, and the factor that it has earned."""

    columns: tuple[int, ...]
    shares: Floats
    """The measured share of the rows in each cell."""
    sigma: float
    """The noise in each share."""
    log_factor: Floats = field(init=False)

    def __post_init__(self) -> None:
        self.log_factor = np.zeros(self.shares.shape)

    def step(self, modelled: Floats) -> Floats:
        """The change in each cell's log weight: up where the model has too few rows.

        It is a Newton step on the squared error. A prior holds back cells that noise could fill.
        """
        prior = (self.sigma / USUAL_FACTOR) ** 2
        slope = modelled * (self.shares - modelled) - prior * self.log_factor
        curvature = modelled**2 + prior + 1e-18  # a cell may have no particle
        return np.clip(slope / curvature, -LARGEST_STEP, LARGEST_STEP)


class Weights:
    """Starts from independent columns, and follows the queries that it is given."""

    def __init__(
        self, marginals: Sequence[Marginal], particles: int, rng: np.random.Generator
    ) -> None:
        self._marginals, self._rng = tuple(marginals), rng
        self._columns = [Query((i,), each.cell_mass, 0) for i, each in enumerate(marginals)]
        self._pairs: dict[tuple[int, ...], Query] = {}
        self._codes = np.array([resampled(each.cell_mass, particles, rng) for each in marginals])
        """(columns, particles)"""
        self._weights: Floats = np.full(particles, 1 / particles)

    def add(self, pair: tuple[int, int], shares: Floats, sigma: float) -> None:
        """Take in a noisy table. A second one of the same pair is averaged with the first."""
        if known := self._pairs.get(pair):
            trust = known.sigma**2 / (known.sigma**2 + sigma**2)
            known.shares = known.shares + trust * (shares - known.shares)
            known.sigma = sigma * math.sqrt(trust)
        else:
            self._pairs[pair] = Query(pair, shares, sigma)

    def update(self) -> None:
        """One multiplicative update for each query so far, the single columns last."""
        for query in [*self._pairs.values(), *self._columns]:
            if 1 / np.sum(self._weights**2) < LEAST_EFFECTIVE_SHARE * len(self._weights):
                self._redraw()
            cells = self._cells(query)
            modelled = np.bincount(cells, self._weights, query.shares.size).astype(float)
            step = query.step(modelled.reshape(query.shares.shape))
            query.log_factor += step
            self._weights *= np.exp(step).ravel()[cells]
            self._weights /= self._weights.sum()

    def pair_shares(self, layout: PairLayout) -> Floats:
        """The share of the rows for all of the columns' cells against all."""
        cells = layout.sizes.sum()
        shares = np.zeros((cells, cells))
        places = self._codes + layout.starts[:, None]
        for start in range(0, len(self._weights), CHUNK_PARTICLES):
            chunk = slice(start, start + CHUNK_PARTICLES)
            roots = np.sqrt(self._weights[chunk])
            marks = np.zeros((len(roots), cells), np.float32)
            marks[np.arange(len(roots)), places[:, chunk]] = roots
            shares += marks.T @ marks
        return shares

    def sampler(self) -> Particles:
        codes = self._codes.astype(np.min_scalar_type(self._codes.max()))
        return Particles(self._marginals, codes, self._weights)

    def _cells(self, query: Query) -> Ints:
        return np.ravel_multi_index([self._codes[i] for i in query.columns], query.shares.shape)

    def _redraw(self) -> None:
        """Trade uneven weights for copies, and part the copies by a sweep of Gibbs sampling."""
        count = len(self._weights)
        self._codes = self._codes.take(resampled(self._weights, count, self._rng), axis=1)
        self._weights = np.full(count, 1 / count)
        for column in range(len(self._codes)):
            self._codes[column] = softmax_draws(self._logits(column), self._rng)

    def _logits(self, column: int) -> Floats:
        """(particles, cells) for one column, given each particle's other columns."""
        own = np.log(self._marginals[column].cell_mass) + self._columns[column].log_factor
        logits = np.tile(own.astype(np.float32), (len(self._weights), 1))
        for pair, query in self._pairs.items():
            if column in pair:
                other_axis = 1 - pair.index(column)
                factor = np.moveaxis(query.log_factor, other_axis, 0).astype(np.float32)
                logits += factor.take(self._codes[pair[other_axis]], axis=0)
        return logits
