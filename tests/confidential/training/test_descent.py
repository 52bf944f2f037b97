"""The DP-SGD loop, through the Oracle."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from torch import nn

from synthflow.confidential.mechanisms import noise
from synthflow.confidential.mechanisms.sampled_gaussian import SampledGaussian
from synthflow.confidential.oracle import Census
from synthflow.confidential.training.plan import Plan
from synthflow.confidential.training.sealed import clipping
from synthflow.confidential.training.session import torch_session
from synthflow.errors import RunError
from tests import tables
from tests.oracles import DEVICES, oracle_on

AGE, BMI = 0, 1

IMPORTS = """
import logging, sys
import synthflow.confidential.oracle
assert not {"torch", "opacus"} & set(sys.modules)
import synthflow.confidential.opacus_parts
assert not logging.root.handlers
"""


def by_column(column):
    """A loss whose gradient is the row's value in that column."""
    return lambda network, rows: network(rows.values[:, [column]])[:, 0]


def summed_gradients(oracle, loss, plan, width=1, device="cpu"):
    """(steps, width): the noisy gradients, with the divisor taken out again."""
    network = nn.Linear(1, width, bias=False).to(device)
    steps = oracle.gradients(network, loss, [], plan, oracle.rho)
    means = np.array([network.weight.grad.numpy(force=True).ravel() for _ in steps], float)
    return means * plan.rate * oracle.census.rows


@pytest.fixture
def noiseless(monkeypatch):
    monkeypatch.setattr(noise, "add_gaussian", lambda values, _sigma: values)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.usefixtures("noiseless")
def test_a_patients_rows_are_added_and_then_clipped(device, monkeypatch):
    monkeypatch.setitem(clipping.NUMBERS_AT_ONCE, device, 50)
    frame = tables.frame(300, rows_each=3).sample(250, random_state=0)
    oracle = oracle_on(frame, 1, max_rows=3)

    total = summed_gradients(oracle, by_column(AGE), Plan(1, 1.0, clip=150), device=device)

    by_patient = frame.groupby("patient").age.sum()
    assert total.item() == pytest.approx(by_patient.clip(0, 150 * clipping.ROUNDING_ROOM).sum())


@pytest.mark.usefixtures("noiseless")
def test_batches_hold_whole_patients_at_the_plans_rate():
    oracle = oracle_on(tables.frame(300, rows_each=3).assign(age=1), 1, max_rows=3)
    rows = summed_gradients(oracle, by_column(AGE), Plan(300, 0.2, clip=10)).round()

    assert np.all(rows % 3 == 0)
    assert rows.mean() == pytest.approx(60, abs=4)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.usefixtures("noiseless")
def test_a_gradient_that_is_not_finite_counts_as_zero(device):
    frame = tables.frame(200)
    total = summed_gradients(oracle_on(frame, 1), by_column(BMI), Plan(1, 1.0, 99), device=device)

    assert frame.bmi.isna().any()
    assert total.item() == pytest.approx(frame.bmi.sum(), rel=1e-5)


def test_rounding_does_not_add_to_one_patients_part_in_a_large_sum():
    gradients = torch.full((3_000_001, 1), 5.0)
    more, fewer = (clipping.clipped_sum([each], 0.7) for each in (gradients, gradients[1:]))
    assert (more - fewer).item() == pytest.approx(0.7)


def test_empty_batches_are_charged_and_get_their_full_noise(monkeypatch):
    monkeypatch.setattr(noise, "uniforms", np.ones)
    oracle, plan = oracle_on(tables.frame(200), 0.05), Plan(20, 0.1, clip=3)
    sigma = SampledGaussian.costing(oracle.rho / 20, 3, 0.1, 23).sigma

    totals = summed_gradients(oracle, by_column(AGE), plan, width=5000)

    assert totals.shape == (20, 5000)
    assert totals.var() == pytest.approx(sigma**2, rel=0.03)
    assert oracle.rho == 0


def test_nothing_but_the_noisy_gradient_is_left_on_the_callers_network():
    oracle, network = oracle_on(tables.frame(200), 1), nn.Linear(1, 1)
    before = set(vars(network))
    for _step in oracle.gradients(network, by_column(AGE), [], Plan(2, 1.0), oracle.rho):
        assert set(vars(network)) == before
        assert not vars(network.weight)
        assert network.weight.grad is not None


@pytest.mark.parametrize("layer", [nn.BatchNorm1d(1, affine=False), nn.Dropout()])
def test_layers_that_tie_rows_together_are_refused(layer):
    oracle, network = oracle_on(tables.frame(200), 1), nn.Sequential(nn.Linear(1, 1), layer)
    with pytest.raises(RunError, match="batch normalisation or dropout"):
        next(oracle.gradients(network, by_column(AGE), [], Plan(1, 1.0), oracle.rho))


@pytest.mark.parametrize("weight", [np.nan, -1e9])
def test_divergence_is_named_even_at_the_last_step(weight):
    oracle, network = oracle_on(tables.frame(200), 1), nn.Linear(1, 1)
    steps = oracle.gradients(network, by_column(AGE), [], Plan(1, 1.0), oracle.rho)
    next(steps)
    nn.init.constant_(network.weight, weight)
    with pytest.raises(RunError, match="diverged"):
        next(steps)


def test_running_out_of_gpu_memory_is_named():
    with pytest.raises(RunError, match="GPU ran out"), torch_session(np.random.default_rng()):
        raise torch.OutOfMemoryError


def test_a_session_follows_its_generator_and_leaves_torchs_state_alone():
    def draw(seed):
        with torch_session(np.random.default_rng(seed)):
            return torch.rand(3).tolist()

    before = torch.get_rng_state()
    assert draw(1) == draw(1) != draw(2)
    assert torch.equal(torch.get_rng_state(), before)


@pytest.mark.parametrize(
    ("batch_size", "plan"), [(100, Plan(30, 0.1)), (500, Plan(3, 1.0)), (5000, Plan(3, 1.0))]
)
def test_plans_follow_the_noisy_patients(batch_size, plan):
    census = Census(rows=4000, left_out=0, sigma=1, patients=1000)
    assert Plan.for_epochs(census, 3, batch_size) == plan


def test_torch_is_imported_late_and_opacus_leaves_logging_alone():
    assert subprocess.run([sys.executable, "-c", IMPORTS]).returncode == 0
