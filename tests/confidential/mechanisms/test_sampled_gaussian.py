"""One step of DP-SGD: its sample, its noise and its price."""

import dp_accounting
import numpy as np
import pytest
from dp_accounting.rdp import RdpAccountant

from synthflow.confidential.mechanisms.sampled_gaussian import SampledGaussian
from synthflow.public.accounting import ORDERS


def test_each_patient_is_in_a_batch_by_a_toss_of_their_own():
    mechanism = SampledGaussian(1, rate=0.1, multiplier=1, highest_order=20)
    batches = [mechanism.batch(200) for _ in range(5000)]
    sizes = np.array([len(batch) for batch in batches])

    assert np.bincount(np.concatenate(batches)) / 5000 == pytest.approx([0.1] * 200, abs=0.03)
    assert sizes.mean() == pytest.approx(20, abs=0.35)
    assert sizes.var() == pytest.approx(200 * 0.1 * 0.9, rel=0.12)


def test_the_noise_is_normal_and_independent_with_the_declared_variance():
    mechanism = SampledGaussian(3, rate=0.1, multiplier=2, highest_order=20)
    noise = (mechanism.release(np.full(400_001, 7.0)) - 7) / 6

    assert noise.mean() == pytest.approx(0, abs=0.01)
    assert noise.var() == pytest.approx(1, rel=0.015)
    assert np.mean(noise**4) == pytest.approx(3, rel=0.04)
    assert np.mean(noise[1:] * noise[:-1]) == pytest.approx(0, abs=0.01)


def test_the_last_bits_of_an_output_tell_nothing_of_its_input():
    mechanism = SampledGaussian(1, rate=0.1, multiplier=1, highest_order=20)
    outputs = np.concatenate([mechanism.release(np.full(20_000, x)) for x in (0, -1 / 3, 1e-9)])

    assert np.all(outputs * 1024 % 1 == 0)
    assert not np.signbit(outputs[outputs == 0]).any()


@pytest.mark.parametrize(
    ("rho", "rate", "highest_order"),
    [(1e-4, 0.05, 23), (1e-6, 0.001, 23), (1e-7, 0.3, 216), (1e-2, 0.1, 15), (1e-3, 1.0, 23)],
)
def test_the_price_is_the_one_that_dp_accounting_finds(rho, rate, highest_order):
    mechanism = SampledGaussian.costing(rho, 2.0, rate, highest_order)
    # At fractional orders dp-accounting gives only a loose bound.
    orders = ORDERS[(ORDERS % 1 == 0) & (highest_order >= ORDERS)]
    gaussian = dp_accounting.GaussianDpEvent(mechanism.sigma / 2.0)
    step = dp_accounting.PoissonSampledDpEvent(rate, gaussian)
    slopes = RdpAccountant(orders).compose(step).rdp / orders

    assert 0.99 * rho <= mechanism.rho <= rho
    assert 0.98 * mechanism.rho <= slopes.max() <= mechanism.rho * (1 + 1e-6)


def test_orders_beyond_opacus_are_priced_as_if_everyone_were_in_the_batch():
    mechanism = SampledGaussian.costing(1e-9, 1, 0.01, ORDERS[-1])
    assert 1 / (2 * mechanism.sigma**2) == pytest.approx(mechanism.rho, rel=1e-9)
    assert 0.999e-9 <= mechanism.rho <= 1e-9
