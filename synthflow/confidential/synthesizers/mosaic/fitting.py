"""Two ways to one model: choosing each question by the answers so far, or keeping to a design."""

from dataclasses import replace

import numpy as np
from pydantic import Field

from synthflow.confidential.oracle import Oracle
from synthflow.confidential.synthesizers.columns import (
    Estimates,
    Histogram,
    measure_columns,
    recounted_columns,
)
from synthflow.confidential.synthesizers.mosaic.backend import Backend
from synthflow.confidential.synthesizers.mosaic.calibration import calibrate
from synthflow.confidential.synthesizers.mosaic.design import Answers, Design, budget_shares
from synthflow.confidential.synthesizers.mosaic.features import coarser_views
from synthflow.confidential.synthesizers.mosaic.moments import Moment, Moments, measure_moments
from synthflow.confidential.synthesizers.mosaic.pairs import (
    LAST_STEPS,
    Effort,
    PairFit,
    Plan,
    learn_worst_pairs,
)
from synthflow.public.encoding import Marginal
from synthflow.public.models.mixture import Mixture
from synthflow.public.models.mosaic import Mosaic
from synthflow.public.spec import Spec

EARLIER_MASS = 1e-6
"""What is kept of a design's marginals, so that none of their cells is ever empty."""


class Settings(Spec):
    components: int = Field(128, ge=1, le=4096)
    """How many product distributions the mixture has."""

    def effort(self, rng: np.random.Generator, device: str) -> Effort:
        backend = Backend(torch_device=None if device == "cpu" else device)
        return Effort(self.components, rng, backend)


def explore(oracle: Oracle, settings: Settings, device: str) -> tuple[Mosaic, Design]:
    """Spend all that the Oracle has, on a model and on the choices that led to it."""
    for_columns, for_moments = (share * oracle.rho for share in budget_shares(oracle.schema))
    estimates = measure_columns(oracle, for_columns)
    if len(estimates.histograms) == 1:
        marginals = estimates.marginals(most_cells=1)
        return Mosaic(Mixture.independent(marginals)), Design(estimates.bins, marginals)
    moments = measure_moments(oracle, estimates, for_moments)
    plan = Plan.of(estimates.rows / oracle.sigma(oracle.rho), len(estimates.histograms))
    marginals = estimates.marginals(plan.cells, plan.labels)
    design = Design(
        bins=estimates.bins,
        marginals=marginals,
        coarser=coarser_views(estimates.histograms, marginals),
        means=moments.means.embedding if moments.means else None,
        products=moments.products.embedding if moments.products else None,
    )
    effort = settings.effort(oracle.rng, device)
    fit = PairFit(estimates, marginals, design.layout, moments.products, effort)
    pairs = tuple(dict.fromkeys(learn_worst_pairs(oracle, fit, plan)))
    return calibrate(fit.settled(), estimates, moments, oracle.rng), replace(design, pairs=pairs)


def refit(
    oracle: Oracle, design: Design, answers: Answers, settings: Settings, device: str
) -> Mosaic:
    """A model of the rows that gave these answers. It asks the Oracle nothing more."""
    estimates = recounted_columns(oracle, design.bins, answers.columns, design.marginals)
    marginals = tuple(map(_reweighted, design.marginals, estimates.histograms))
    if not design.pairs:
        return Mosaic(Mixture.independent(marginals))
    moments = _moments(design, answers, estimates)
    effort = settings.effort(oracle.rng, device)
    fit = PairFit(estimates, marginals, design.layout, moments.products, effort)
    fit.learn(design.pairs, answers.pairs, LAST_STEPS)
    return calibrate(fit.settled(), estimates, moments, oracle.rng)


def _reweighted(earlier: Marginal, histogram: Histogram) -> Marginal:
    mass = histogram.counts / histogram.counts.sum()
    return replace(earlier, mass=mass + EARLIER_MASS * (earlier.mass - mass))


def _moments(design: Design, answers: Answers, estimates: Estimates) -> Moments:
    """None if one of their columns no longer seems to vary, since it then has no scale."""
    varying = {each.name for each in estimates.histograms if each.varies}
    if not (design.means and answers.means and varying.issuperset(design.means.columns)):
        return Moments(None, None)
    products = None
    if design.products and answers.products:
        products = Moment.of_products(design.products, answers.products, estimates.rows)
    return Moments(Moment.of_vectors(design.means, answers.means, estimates.rows), products)
