"""Means and covariances of the numeric columns, each round whitened by the last.

Whitening makes all directions equally wide. A narrow one, where columns are nearly collinear, is
then blurred by noise no more than a wide one.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from synthflow.confidential.oracle import Noisy, Oracle
from synthflow.confidential.synthesizers.columns import Estimates
from synthflow.public.arrays import Floats
from synthflow.public.embedding import Embedding
from synthflow.public.matrices import deviations, matrix_power

LENGTHS_SHARE = 0.15
"""Of the means' share, for finding how long a vector may be."""
WHITENING_SHARES = (0.15, 0.2)
"""Of the products' share. The last round takes the rest."""
LEAST_REACH, MOST_REACH = 3.0, 8.0
SIGNAL_FOR_TAILS = 1000
MEAN_REACH = 50.0
SPARE_LENGTH = 0.43
"""Beyond the usual length of a vector, which is the root of its size, as a share of the reach."""
RADIUS_STEP = 1.25
TAIL_DOUBT = 0.3
"""How much of what shortening cuts off the model is expected to get wrong."""


@dataclass(frozen=True)
class Moment:
    """A noisy mean over the rows' vectors, or over their outer products."""

    embedding: Embedding
    value: Floats
    sigma: float

    @classmethod
    def of_vectors(cls, embedding: Embedding, total: Noisy, rows: float) -> Self:
        return cls(embedding, total.values / rows, total.sigma / rows)

    @classmethod
    def of_products(cls, embedding: Embedding, total: Noisy, rows: float) -> Self:
        symmetric = (total.values + total.values.T) / 2
        return cls(embedding, symmetric / rows, total.sigma / 2**0.5 / rows)

    def in_columns(self, floor: float) -> Floats:
        """Products as those of the columns' scores, no direction narrower than `floor`."""
        unmixing = self.embedding.unmixing
        return unmixing.T @ matrix_power(self.value, 1, floor) @ unmixing


@dataclass(frozen=True)
class Moments:
    means: Moment | None
    products: Moment | None


def measure_moments(
    oracle: Oracle, estimates: Estimates, for_means: float, for_products: float
) -> Moments:
    """Spends nothing if no numeric column varies."""
    embedding, products = standardising(estimates), None
    if embedding is None:
        return Moments(None, None)
    if len(embedding.columns) > 1:
        products = _whitened_products(oracle, embedding, estimates.rows, for_products)
        embedding = products.embedding
    return Moments(_means(oracle, embedding, estimates.rows, for_means), products)


def reach_for(estimates: Estimates) -> float:
    """Where tails are cut, in standard deviations. Long ones need much noise, or many rows."""
    abundance = (estimates.signal / SIGNAL_FOR_TAILS) ** 0.5
    return float(np.clip(LEAST_REACH * abundance, LEAST_REACH, MOST_REACH))


def standardising(estimates: Estimates) -> Embedding | None:
    """Of the numeric columns that vary, if there are any."""
    histograms = [each for each in estimates.histograms if each.is_numeric and each.varies]
    if not histograms:
        return None
    return Embedding(
        columns=tuple(each.name for each in histograms),
        centre=np.array([each.mean for each in histograms]),
        scale=np.array([each.deviation for each in histograms]),
        reach=reach_for(estimates),
        mixing=np.eye(len(histograms)),
        radius=len(histograms) ** 0.5 + SPARE_LENGTH * reach_for(estimates),
    )


def _whitened_products(oracle: Oracle, embedding: Embedding, rows: float, rho: float) -> Moment:
    for share in WHITENING_SHARES:
        rough = _products(oracle, embedding, rows, rho * share)
        covariance = rough.in_columns(floor=rough.sigma * (2 * len(rough.value)) ** 0.5)
        # A column that lost its tail stays as narrow as it is: widening would lengthen vectors.
        mixing = matrix_power(covariance, -0.5) * deviations(covariance).clip(max=1)
        embedding = replace(embedding, mixing=mixing)
    return _products(oracle, embedding, rows, rho * (1 - sum(WHITENING_SHARES)))


def _products(oracle: Oracle, embedding: Embedding, rows: float, rho: float) -> Moment:
    return Moment.of_products(embedding, oracle.sum_products(embedding, rho), rows)


def _means(oracle: Oracle, embedding: Embedding, rows: float, rho: float) -> Moment:
    """Tails carry much of a mean, so here the radius follows the vectors' noisy lengths."""
    embedding = replace(embedding, reach=MEAN_REACH)
    usual = len(embedding.columns) ** 0.5
    radii = usual * RADIUS_STEP ** np.arange(-2, 10)
    lengths = oracle.count_lengths(embedding, radii, rho * LENGTHS_SHARE)
    cut_off = (radii * RADIUS_STEP**0.5 - radii[:, None]).clip(0) @ _rows_beyond(lengths)
    rho *= 1 - LENGTHS_SHARE
    noise = oracle.sigma(rho) * usual * radii
    best = radii[np.argmin(np.hypot(noise, TAIL_DOUBT * cut_off))]
    embedding = replace(embedding, radius=float(best))
    return Moment.of_vectors(embedding, oracle.sum_vectors(embedding, rho), rows)


def _rows_beyond(lengths: Noisy) -> Floats:
    """The rows just beyond each radius. A count that noise could explain gives way to a tail."""
    rows = lengths.values[1:].clip(0)
    for place in np.flatnonzero(rows[1:] < 2.5 * lengths.sigma):
        rows[place + 1] = rows[place] / RADIUS_STEP**5
    return rows
