import numpy as np
import pytest

from synthflow.confidential.mechanisms.gaussian import Gaussian
from synthflow.confidential.mechanisms.tree import Tree
from synthflow.errors import RunError


def test_every_total_is_unbiased_and_as_noisy_as_it_says(seeded_noise):
    tree, step = Tree.planted(sensitivity=2, rho=0.001, steps=13), np.full(20_000, 50)
    assert tree.gaussian == Gaussian(2 * 4**0.5, 0.001)
    for steps in range(1, 14):
        tree = tree.grown(step)
        errors = (tree.total - 50 * steps) / tree.sigma
        assert errors.mean() == pytest.approx(0, abs=0.03)
        assert errors.std() == pytest.approx(1, abs=0.03)


def test_each_node_is_noised_once(monkeypatch):
    noised = []
    monkeypatch.setattr(Gaussian, "release", lambda _, exact: noised.append(int(exact[0])) or exact)
    tree = Tree.planted(1, 1, steps=6)
    for step in range(6):
        tree = tree.grown(np.array([2**step]))
    assert noised == [0b1, 0b10, 0b11, 0b100, 0b1000, 0b1100, 0b1111, 16, 32, 0b110000]


def test_it_grows_no_level_that_was_not_paid_for():
    tree = Tree.planted(1, 1, steps=1).grown(np.array([1]))
    with pytest.raises(RunError, match="no level left"):
        tree.grown(np.array([1]))
