"""Each mechanism draws the noise that it charged for.

The noise takes no seed, so each tolerance is over six standard errors wide.
"""

import random

import numpy as np
import pytest
from opendp import domains, measurements, measures, metrics

from synthflow import RunError
from synthflow.confidential.mechanisms import noise
from synthflow.confidential.mechanisms.bounding import rows_to_keep
from synthflow.confidential.mechanisms.budget import Budget
from synthflow.confidential.mechanisms.exponential import Exponential
from synthflow.confidential.mechanisms.gaussian import Gaussian
from synthflow.confidential.mechanisms.sampled_gaussian import SampledGaussian
from tests.audit.replay import mechanism_types

INTEGERS = domains.vector_domain(domains.atom_domain(T="i64"))


def test_every_mechanism_has_its_noise_tested():
    """The sampled Gaussian's tests are in tests/confidential/mechanisms."""
    assert set(mechanism_types()) == {Exponential, Gaussian, SampledGaussian}


@pytest.mark.parametrize(("sensitivity", "rho"), [(1, 0.02), (5, 0.5), (2**22, 1e-3)])
def test_gaussian_noise_has_the_variance_that_its_rho_pays_for(sensitivity, rho):
    added = Gaussian(sensitivity, rho).release(np.full((200, 100), 1000)) - 1000
    scores = added / np.sqrt(sensitivity**2 / (2 * rho))

    assert scores.mean() == pytest.approx(0, abs=0.05)
    assert scores.var() == pytest.approx(1, abs=0.07)
    assert np.mean(scores**4) == pytest.approx(3, abs=0.5)
    assert np.mean(scores[1:] * scores[:-1]) == pytest.approx(0, abs=0.05)


def test_the_exponential_mechanism_picks_as_its_rho_pays_for():
    scores, epsilon, sensitivity = np.array([0, 6, 12]), 1, 3
    mechanism = Exponential(sensitivity, rho=epsilon**2 / 8)
    picks = np.bincount([mechanism.release(scores) for _ in range(4000)])

    weights = np.exp(epsilon * scores / (2 * sensitivity))
    assert picks / 4000 == pytest.approx(weights / weights.sum(), abs=0.048)


def test_opendp_prices_the_mechanisms_as_we_do():
    add = measurements.make_gaussian(INTEGERS, metrics.l2_distance(T="f64"), Gaussian(3, 0.2).sigma)
    choose = measurements.make_noisy_max(
        INTEGERS,
        metrics.linf_distance(T="i64"),
        measures.zero_concentrated_divergence(),
        Exponential(3, 0.2).temperature,
    )
    assert [add.map(3.0), choose.map(3)] == pytest.approx([0.2, 0.2])


@pytest.mark.parametrize(
    "draw", [lambda: noise.uniforms(20), lambda: noise.add_discrete_gaussian(np.zeros(20), 100.0)]
)
def test_no_seed_repeats_the_noise(draw):
    def seeded():
        random.seed(0)
        np.random.seed(0)  # noqa: NPY002
        return draw().tolist()

    assert seeded() != seeded()


def test_each_row_of_a_patient_has_the_same_chance_to_be_kept():
    patients = np.concatenate([np.tile(np.arange(10_000), 5), [10_000, -1]])
    keep = rows_to_keep(patients, max_rows=2)

    assert np.bincount(patients[keep]).tolist() == [2] * 10_000 + [1]
    assert keep[:-2].reshape(5, -1).mean(axis=1) == pytest.approx([0.4] * 5, abs=0.032)


@pytest.mark.parametrize("rho", [0.61, 0, -1, np.nan, np.inf])
def test_a_budget_refuses_what_it_does_not_have(rho):
    budget = Budget(1, highest_order=10, on_spend=lambda _: None)
    budget.portion(0.4)
    for take in (budget.spend, budget.portion):
        with pytest.raises(RunError, match="does not have"):
            take(rho)
    assert budget.rho == 0.6
