"""Each attack on a model succeeds without privacy, and fails against ours."""

import numpy as np
import pytest

from synthflow.confidential.evaluation.membership import membership
from synthflow.confidential.mechanisms import noise
from tests import learning

pytestmark = pytest.mark.usefixtures("seeded_noise")


def test_on_a_table(tmp_path):
    keys = {"holdout": learning.holdout(), "epsilon": 1, "attacks": True}
    metrics = learning.train(tmp_path, **keys).metrics
    findings = {name: attack["finding"] for name, attack in metrics["membership"].items()}
    right = {name: attack["columns_right"] for name, attack in metrics["inversion"].items()}

    assert findings["forest, no privacy"] != "none found"
    assert findings["this model"] == findings["control, which saw none of them"] == "none found"
    assert right["without privacy"] > 0.95
    assert max(right["with privacy"], right["noise alone"]) < 0.65


def test_on_images(tmp_path):
    images, learner = learning.write_npz(tmp_path / "a.npz"), {"dpsgd": {"features": "thumbnail"}}
    keys = {"epsilon": 1, "size": 8, "attacks": True}
    trained = learning.train_on_images(images, tmp_path / "out", learner, **keys)
    psnr = {name: attack["psnr"] for name, attack in trained.metrics["inversion"].items()}

    assert psnr["without privacy"] > max(psnr["with privacy"], psnr["noise alone"]) + 6
    assert trained.report.read_text().count("data:image/png") == 16


def test_a_learner_that_forgets_its_noise_is_found_out(tmp_path, monkeypatch):
    """Labels drawn by lot can only be learned by heart."""
    add_gaussian = noise.add_gaussian
    monkeypatch.setattr(
        noise, "add_gaussian", lambda values, sigma: add_gaussian(values, sigma / 1e3)
    )
    rng = np.random.default_rng(0)
    arrays = {
        f"{part}_{name}": rng.integers(0, high, (600, *shape), np.uint8)
        for part in ("train", "test")
        for name, high, shape in (("images", 256, (12, 12)), ("labels", 10, ()))
    }
    images = learning.write_npz(tmp_path / "a.npz", **arrays)
    learner = {"dpsgd": {"steps": 400, "learning_rate": 20}}
    keys = {"epsilon": 1, "classes": list(range(10)), "attacks": True}
    trained = learning.train_on_images(images, tmp_path / "out", learner, **keys)
    assert trained.metrics["membership"]["this model"]["finding"] == "beyond ε"


@pytest.mark.parametrize(("shift", "finding"), [(0, "none found"), (0.3, "leak"), (2, "beyond ε")])
def test_findings(shift, finding):
    is_member = np.arange(8000) < 4000
    scores = np.random.default_rng(0).normal(shift * is_member)
    assert membership(scores, is_member, 1, 1e-6).finding == finding
