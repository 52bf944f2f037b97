import math

import pytest
from dp_accounting import GaussianDpEvent
from dp_accounting.pld.privacy_loss_mechanism import GaussianPrivacyLoss
from dp_accounting.rdp import RdpAccountant

from synthflow.public import accounting
from synthflow.public.accounting import ORDERS, Cost, largest_rho

pytestmark = [
    pytest.mark.parametrize("epsilon", [0.001, 0.1, 1, 10, 1000]),
    pytest.mark.parametrize("delta", [1e-15, 1e-6, 0.01]),
]


def test_the_largest_rho_costs_its_epsilon_by_an_independent_accountant(epsilon, delta):
    rho = largest_rho(epsilon, delta)
    oracle = RdpAccountant(ORDERS).compose(GaussianDpEvent(1 / math.sqrt(2 * rho)))
    priced = oracle.get_epsilon(delta * (1 - accounting.THRESHOLD_SHARE))

    assert priced <= epsilon
    assert priced == pytest.approx(epsilon, rel=1e-6)
    assert Cost.line(rho, math.inf).epsilon(delta) == pytest.approx(priced)


def test_gaussian_noise_of_that_rho_keeps_delta_by_its_exact_formula(epsilon, delta):
    loss = GaussianPrivacyLoss(1 / math.sqrt(2 * largest_rho(epsilon, delta)))
    thresholds = accounting.threshold_delta(delta) * accounting.THRESHOLD_CHARGES
    assert loss.get_delta_for_epsilon(epsilon) + thresholds <= delta
