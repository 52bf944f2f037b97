"""Multiplicative weights over every possible row, without listing the rows.

A row's weight is a product with one factor for each measured table. Particles, drawn from those
weights, stand in for the domain wherever a sum over it is needed.
"""

from collections.abc import Sequence

import numpy as np

from synthflow.confidential.synthesizers.mwem.queries import Query, with_margins
from synthflow.public.arrays import Floats
from synthflow.public.encoding import Marginal
from synthflow.public.models.drawing import resampled, softmax_draws
from synthflow.public.models.particles import Particles
from synthflow.public.pairs import PairLayout

LEAST_EFFECTIVE_SHARE = 0.6
"""Particles are redrawn once uneven weights make them worth less than this share of them."""
FINAL_COLUMN_UPDATES = 5
CHUNK_PARTICLES = 4096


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
        """Take in a noisy table of two columns, as shares of the rows."""
        # Queries that disagreed about a column would pull against each other without end.
        shares = with_margins(shares, *(self._marginals[column].cell_mass for column in pair))
        if pair in self._pairs:
            self._pairs[pair].average_in(shares, sigma)
        else:
            self._pairs[pair] = Query(pair, shares, sigma)

    def update(self) -> None:
        """One multiplicative update for each query so far, the single columns last."""
        for query in self._pairs.values():
            if 1 / np.sum(self._weights**2) < LEAST_EFFECTIVE_SHARE * len(self._weights):
                self._redraw()
            self._follow(query)
        for query in self._columns:
            self._follow(query)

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
        for query in self._columns * FINAL_COLUMN_UPDATES:
            self._follow(query)
        codes = self._codes.astype(np.min_scalar_type(self._codes.max()))
        return Particles(self._marginals, codes, self._weights)

    def _follow(self, query: Query) -> None:
        cells = np.ravel_multi_index([self._codes[i] for i in query.columns], query.shares.shape)
        modelled = np.bincount(cells, self._weights, query.shares.size).astype(float)
        step = query.step(modelled.reshape(query.shares.shape))
        query.log_factor += step
        self._weights *= np.exp(step).ravel()[cells]
        self._weights /= self._weights.sum()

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
