"""Bringing the fitted mixture onto the measured means and correlations.

The moments are of cut and shortened vectors. Trial rows from the model go through the same
embedding, so that what cutting does to the real rows it does to them too, and cancels.
"""

from dataclasses import replace

import numpy as np

from synthflow.confidential.synthesizers.columns import Estimates, Histogram
from synthflow.confidential.synthesizers.mosaic.moments import Moment, Moments
from synthflow.public.arrays import Columns, Floats
from synthflow.public.encoding import Marginal
from synthflow.public.matrices import as_correlation
from synthflow.public.models.mixture import Mixture
from synthflow.public.models.mosaic import Mosaic, Move

TRIAL_ROWS = 20_000
RAKING_STEPS = 10
LEAST_KEPT = 0.02
"""Of a bin's mass, however far the mean must move."""


def calibrate(
    mixture: Mixture, estimates: Estimates, moments: Moments, rng: np.random.Generator
) -> Mosaic:
    # The pair tables held counts of single columns too, so the mixture's masses are the better.
    fitted = map(_with_cell_mass, mixture.marginals, (t.mean(axis=0) for t in mixture.tables))
    mixture = replace(mixture, marginals=tuple(fitted))
    if moments.means is None:
        return Mosaic(mixture, move=None)
    histograms = [h for h in estimates.histograms if h.name in moments.means.embedding.columns]
    trial, move = mixture.draw(TRIAL_ROWS, rng), None
    if moments.products:
        is_whole = np.array([histogram.is_whole for histogram in histograms])
        rounded = trial | {h.name: np.rint(trial[h.name]) for h in histograms if h.is_whole}
        correlation = _correlation(rounded, moments.products)
        move = Move(moments.products.embedding, correlation, is_whole)
        trial = move.apply(trial)
    by_name = {marginal.column: marginal for marginal in mixture.marginals}
    by_name |= _onto_means(by_name, histograms, trial, moments.means)
    marginals = tuple(by_name.values())
    tables = tuple(map(_raked, mixture.tables, (marginal.cell_mass for marginal in marginals)))
    return Mosaic(Mixture(marginals, mixture.weights, tables), move)


def _with_cell_mass(marginal: Marginal, cell_mass: Floats) -> Marginal:
    factors = cell_mass / marginal.cell_mass
    return replace(marginal, mass=marginal.mass * factors[marginal.cells.of_bin])


def _correlation(trial: Columns, products: Moment) -> Floats:
    """The model's own, moved towards the measured one as far as they differ by more than noise."""
    vectors = products.embedding.vectors(products.embedding.scores(trial))
    own = vectors.T @ vectors / len(vectors)
    axes = np.linalg.eigh(own).eigenvectors
    error = axes.T @ (products.value - own) @ axes
    diagonal = np.eye(len(own), dtype=bool)
    noise = products.sigma**2 * (1 + diagonal)
    usual = max(np.mean(error[~diagonal] ** 2) - products.sigma**2, products.sigma**2 / 5)
    doubt = np.maximum(usual, error**2 - 4 * noise)
    blended = own + axes @ (error * doubt / (doubt + noise)) @ axes.T
    centred = blended - np.outer(vectors.mean(axis=0), vectors.mean(axis=0))
    return as_correlation(replace(products, value=centred).in_columns(products.sigma))


def _onto_means(
    marginals: dict[str, Marginal], histograms: list[Histogram], trial: Columns, means: Moment
) -> dict[str, Marginal]:
    """A least-squares update of the bins by the measured means. Unsure bins move most."""
    embedding, unmixing = means.embedding, means.embedding.unmixing
    error = (means.value - embedding.vectors(embedding.scores(trial)).mean(axis=0)) @ unmixing
    levers, variances = zip(
        *(_lever(marginals[each.name], each, embedding.radius) for each in histograms), strict=True
    )
    pulls = np.linalg.solve(np.diag(variances) + unmixing.T @ unmixing * means.sigma**2, error)
    return {
        histogram.name: _tilted(marginals[histogram.name], 1 + pull * lever)
        for histogram, lever, pull in zip(histograms, levers, pulls, strict=True)
    }


def _lever(marginal: Marginal, histogram: Histogram, radius: float) -> tuple[Floats, float]:
    """By what share a pull on the mean changes each bin, and the variance of that mean."""
    mass, counts, variances = marginal.mass[:-1], histogram.counts[:-1], histogram.variances[:-1]
    give = mass * variances / (counts**2 + variances)
    scores = ((marginal.centres - histogram.mean) / histogram.deviation).clip(-radius, radius)
    scores -= np.average(scores, weights=give * mass)
    return give * scores, float((give * mass) @ scores**2)


def _tilted(marginal: Marginal, factors: Floats) -> Marginal:
    mass = marginal.mass[:-1] * factors.clip(LEAST_KEPT)
    mass *= marginal.mass[:-1].sum() / mass.sum()
    return replace(marginal, mass=np.append(mass, marginal.mass[-1]))


def _raked(table: Floats, cell_mass: Floats) -> Floats:
    """The components' probabilities, rescaled until their mean is `cell_mass`."""
    for _ in range(RAKING_STEPS):
        table = table * (cell_mass / table.mean(axis=0))
        table /= table.sum(axis=1, keepdims=True)
    return table
