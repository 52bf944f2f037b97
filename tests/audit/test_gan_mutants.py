"""The faults of today's private networks, planted in ours. The audit must catch each one."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn

import synthflow
from synthflow.confidential import gate
from synthflow.confidential.mechanisms import noise
from synthflow.confidential.mechanisms.budget import Budget
from synthflow.confidential.mechanisms.sampled_gaussian import SampledGaussian
from synthflow.confidential.synthesizers import dpctgan, independent, patectgan
from synthflow.confidential.synthesizers.ctgan.settings import GanSettings
from synthflow.confidential.training.plan import Plan
from synthflow.confidential.training.sealed import clipping
from synthflow.confidential.training.sealed.teachers import Teachers
from synthflow.confidential.training.session import torch_session
from synthflow.errors import RunError
from tests.audit.replay import LeakError, audit

DPCTGAN = {"dpctgan": {"epochs": 2, "batch_size": 300, "generator_width": 8}}
PATECTGAN = {"patectgan": {"epochs": 2, "teachers": 100, "generator_width": 8}}


def audited(synthesizer, max_rows=None):
    def fit(data, schema, out):
        synthflow.fit(data, schema, 3, synthesizer=synthesizer, out=out)

    return audit(fit, max_rows=max_rows, neighbours=["extreme values"])


@pytest.fixture(autouse=True)
def unscrubbed(monkeypatch):
    """The gate would withhold what the audit found, as it does the text of any error."""
    monkeypatch.setattr(gate, "scrubbed", lambda work: work())


@pytest.fixture
def cost_model(monkeypatch):
    """A network that one costly patient pulls hard, against the pull of all others."""

    def loss(network, rows):
        return network(rows.values[:, [2]] - 2000)[:, 0]

    def fit(oracle, settings, device):
        with torch_session(oracle.rng):
            list(oracle.gradients(nn.Linear(1, 1), loss, [], Plan(3, 0.1), oracle.rho / 2))
        return independent.fit(oracle, settings, device)

    monkeypatch.setattr(independent, "SYNTHESIZER", replace(independent.SYNTHESIZER, fit=fit))
    return "independent"


def test_steps_are_priced_at_low_orders_only(monkeypatch, cost_model):
    budget = gate.Budget
    monkeypatch.setattr(gate, "Budget", lambda rho, _order, *rest: budget(rho, 2.0, *rest))
    with pytest.raises(LeakError, match="priced up to order 2"):
        audited(cost_model)


def test_without_a_fault_all_three_pass(cost_model):
    for synthesizer in (DPCTGAN, PATECTGAN, cost_model):
        assert audited(synthesizer, max_rows=3).largest_move == pytest.approx(1)


def test_the_student_is_also_a_teacher(monkeypatch):
    real_rows = []
    trained, learn = Teachers._trained, patectgan.Student.learn

    def teach(teachers, codes, taken, fakes):
        features = teachers._features
        real_rows.append(features.of(features.indicators(codes[taken > 0])))
        return trained(teachers, codes, taken, fakes)

    def learn_as_a_teacher_too(student, queries, shares):
        student._optimiser.descend(-student.network(real_rows.pop()).mean())
        learn(student, queries, shares)

    monkeypatch.setattr(Teachers, "_trained", teach)
    monkeypatch.setattr(patectgan.Student, "learn", learn_as_a_teacher_too)
    with pytest.raises(LeakError, match=r"changed|moved by"):
        audited(PATECTGAN)


def test_all_teachers_are_one_network(monkeypatch):
    trained = Teachers._trained

    def shared(*arguments):
        weights = trained(*arguments)
        return weights.mean(dim=0).expand_as(weights)

    monkeypatch.setattr(Teachers, "_trained", shared)
    with pytest.raises(LeakError, match="moved by"):
        audited(PATECTGAN)


@pytest.mark.parametrize("synthesizer", [DPCTGAN, PATECTGAN], ids=["dpctgan", "patectgan"])
def test_conditions_follow_exact_frequencies(synthesizer, monkeypatch):
    measure = GanSettings.measure_features

    def exact(settings, oracle, device):
        features = measure(settings, oracle, device)
        counts = oracle._counter.tables([[cells] for cells in features.partitions]).values
        features.mass = torch.tensor((counts + 1) / len(oracle._counter.usable)).float()
        return features

    monkeypatch.setattr(GanSettings, "measure_features", exact)
    with pytest.raises(LeakError, match=r"changed|moved by"):
        audited(synthesizer)


def test_batches_have_a_fixed_size(monkeypatch):
    def batch(_mechanism, patients):
        return np.sort(np.argsort(noise.uniforms(patients))[:300])

    monkeypatch.setattr(SampledGaussian, "batch", batch)
    with pytest.raises(LeakError, match=r"SampledGaussian.* moved by"):
        audited(DPCTGAN)


@pytest.fixture
def one_step_too_many(monkeypatch):
    """The noise is fitted to the planned steps, and training stops only after one more."""
    plan_for, costing = dpctgan.plan_for, SampledGaussian.costing
    monkeypatch.setattr(dpctgan, "plan_for", lambda *given: replace(plan_for(*given), steps=11))
    monkeypatch.setattr(SampledGaussian, "costing", lambda rho, *rest: costing(rho * 1.1, *rest))


@pytest.mark.usefixtures("one_step_too_many")
def test_training_stops_after_it_has_overspent(monkeypatch):
    with pytest.raises(RunError, match="budget that it does not have"):
        audited(DPCTGAN)

    monkeypatch.setattr(
        Budget, "spend", lambda budget, rho: vars(budget).update(rho=budget.rho - rho)
    )
    with pytest.raises(LeakError, match="spent ε"):
        audited(DPCTGAN)


def test_rows_are_clipped_and_not_patients(cost_model, monkeypatch):
    monkeypatch.setattr(clipping, "summed_by_patient", lambda gradients, _owners: gradients)
    with pytest.raises(LeakError, match=r"SampledGaussian.* moved by"):
        audited(cost_model, max_rows=3)


def test_whole_batches_are_clipped_and_not_patients(cost_model, monkeypatch):
    clipped_sum = clipping.clipped_sum

    def clipped_batch(gradients, length):
        return clipped_sum([each.sum(dim=0, keepdim=True) for each in gradients], length)

    monkeypatch.setattr(clipping, "clipped_sum", clipped_batch)
    with pytest.raises(LeakError, match=r"SampledGaussian.* moved by"):
        audited(cost_model)
