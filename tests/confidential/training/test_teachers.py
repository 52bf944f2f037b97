"""Teachers and their votes, through the Oracle."""

import numpy as np
import pytest
import torch

from synthflow.confidential.mechanisms import noise
from synthflow.confidential.mechanisms.dealing import deal
from synthflow.confidential.synthesizers.columns import measure_columns
from synthflow.confidential.training.discriminator import Discriminator
from synthflow.confidential.training.features import Features
from synthflow.confidential.training.session import torch_session
from tests import tables
from tests.oracles import oracle_on


def features_of(oracle):
    marginals = measure_columns(oracle, oracle.rho / 2).marginals(6)
    return Features(marginals, oracle.schema, "cpu")


def independent_rows(features, rows):
    masses = [torch.tensor(marginal.cell_mass) for marginal in features.marginals]
    codes = torch.stack([torch.multinomial(mass, rows, True) for mass in masses], dim=1)
    return features.of(features.indicators(codes))


def test_votes_get_the_noise_that_their_number_calls_for():
    oracle = oracle_on(tables.frame(300, rows_each=3), 1, max_rows=3)
    features = features_of(oracle)
    fakes, left = independent_rows(features, 50), oracle.rho

    votes = oracle.teachers(features, 10)(fakes, fakes[:1].repeat(10_000, 1), 0.25)

    assert votes.sigma**2 == pytest.approx(10_000 / (2 * 0.25))
    assert votes.values.var() == pytest.approx(votes.sigma**2, rel=0.08)
    assert oracle.rho == pytest.approx(left - 0.25)


def test_all_rows_of_a_patient_turn_the_votes_of_one_teacher_only(monkeypatch):
    frame = tables.frame(300, rows_each=3)
    features = features_of(oracle_on(frame, 1e6, max_rows=3))
    fakes = independent_rows(features, 500)
    monkeypatch.setattr(noise, "add_discrete_gaussian", lambda values, _sigma: values)
    monkeypatch.setattr(noise, "uniforms", lambda count: np.arange(count) * 0.618 % 1)

    def votes(frame):
        ballot = oracle_on(frame, 1, max_rows=3).teachers(features, 120)
        with torch_session(np.random.default_rng(0)):
            return ballot(fakes, fakes, 0.5).values

    assert np.abs(votes(frame) - votes(frame[:-3])).max() == 1


def test_patients_are_dealt_evenly():
    order, groups = deal(100_000, 10)
    assert np.array_equal(np.sort(order), np.arange(100_000))
    assert np.all(np.diff(groups) >= 0)
    assert np.bincount(groups[order < 50_000]) == pytest.approx([5000] * 10, abs=400)


def test_a_discriminator_knows_the_lengths_of_its_gradients():
    network, rows = Discriminator(7, 5), 3 * torch.randn(4, 7)
    gradients = [torch.autograd.grad(network(row), list(network.parameters())) for row in rows]
    lengths = [torch.cat([part.ravel() for part in parts]).norm().item() for parts in gradients]

    assert network.gradient_lengths(rows).tolist() == pytest.approx(lengths, rel=1e-4)
