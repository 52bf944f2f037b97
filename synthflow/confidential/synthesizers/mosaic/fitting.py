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
from synthflow.confidential.synthesizers.mosaic.descent import Descent
from synthflow.confidential.synthesizers.mosaic.design import Answers, Design, Shares
from synthflow.confidential.synthesizers.mosaic.evidence import Evidence
from synthflow.confidential.synthesizers.mosaic.moments import Moment, Moments, measure_moments
from synthflow.confidential.synthesizers.mosaic.pairs import learn_worst_pairs
from synthflow.confidential.synthesizers.mosaic.plan import Plan, components_for
from synthflow.confidential.synthesizers.mosaic.trends import Trends
from synthflow.confidential.synthesizers.mosaic.views import coarser_views
from synthflow.public.encoding import Marginal
from synthflow.public.models.mixture import Mixture
from synthflow.public.models.mosaic import Mosaic
from synthflow.public.spec import Spec

EARLIER_MASS = 1e-6
"""What is kept of a design's marginals, so that none of their cells is ever empty."""
CATCHING_UP_STEPS = 150


class Settings(Spec):
    components: int | None = Field(None, ge=1, le=4096)
    """How many product distributions the mixture has. By default, more as the noise falls."""


def explore(oracle: Oracle, settings: Settings, device: str) -> tuple[Mosaic, Design]:
    """Spend all that the Oracle has, on a model and on the choices that led to it."""
    rho, shares = oracle.rho, Shares.of(oracle.schema)
    estimates = measure_columns(oracle, rho * shares.columns)
    if len(estimates.histograms) == 1:
        marginals = estimates.marginals(most_cells=1)
        return Mosaic(Mixture.independent(marginals)), Design(shares, estimates.bins, marginals)
    moments = measure_moments(oracle, estimates, rho * shares.means, rho * shares.products)
    signal = estimates.rows / oracle.sigma(oracle.rho)
    plan = Plan.of(signal, len(estimates.histograms))
    design = _design(shares, estimates, moments, plan)
    evidence = Evidence(estimates, design.marginals, design.layout)
    if moments.products:
        evidence.add_correlations(moments.products)
    if design.trends:
        evidence.add_trends(design.trends, design.trends.ask(oracle), oracle.rng)
    descent = _descent(evidence, signal, settings, oracle.rng, device)
    pairs = tuple(dict.fromkeys(learn_worst_pairs(oracle, descent, plan)))
    model = calibrate(descent.settled(), estimates, moments, oracle.rng)
    return model, replace(design, pairs=pairs)


def refit(
    oracle: Oracle, design: Design, answers: Answers, settings: Settings, device: str
) -> Mosaic:
    """A model of the rows that gave these answers. It asks the Oracle nothing more."""
    estimates = recounted_columns(oracle, design.bins, answers.columns, design.marginals)
    marginals = tuple(map(_reweighted, design.marginals, estimates.histograms))
    if not design.pairs:
        return Mosaic(Mixture.independent(marginals))
    moments = _moments(design, answers, estimates)
    evidence = Evidence(estimates, marginals, design.layout)
    if moments.products:
        evidence.add_correlations(moments.products)
    if design.trends and answers.trends and moments.means:
        evidence.add_trends(design.trends, answers.trends, oracle.rng)
    evidence.add_tables(design.pairs, answers.pairs)
    signal = estimates.rows / answers.pairs[0].sigma * len(design.pairs) ** 0.5
    descent = _descent(evidence, signal, settings, oracle.rng, device)
    descent.run(CATCHING_UP_STEPS)
    return calibrate(descent.settled(), estimates, moments, oracle.rng)


def _design(shares: Shares, estimates: Estimates, moments: Moments, plan: Plan) -> Design:
    """All but its pairs."""
    marginals = estimates.marginals(plan.cells, plan.labels)
    needs_trends = plan.leaves_pairs_out(len(marginals))
    return Design(
        shares=shares,
        bins=estimates.bins,
        marginals=marginals,
        coarser=coarser_views(estimates.histograms, marginals),
        means=moments.means.embedding if moments.means else None,
        products=moments.products.embedding if moments.products else None,
        trends=Trends.choose(estimates, marginals) if needs_trends else None,
    )


def _descent(
    evidence: Evidence, signal: float, settings: Settings, rng: np.random.Generator, device: str
) -> Descent:
    components = settings.components or components_for(signal, len(evidence.layout.spread))
    return Descent(evidence, components, rng, Backend(None if device == "cpu" else device))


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
