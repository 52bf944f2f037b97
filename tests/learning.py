"""Small training jobs: the clinic, made-up images, and sites that stay in this process."""

from contextlib import contextmanager

import numpy as np
import pytest
from PIL import Image

import synthflow
from synthflow.confidential.federation.links import in_this_process, joined
from tests import tables

QUICK = {
    "dpsgd": {"steps": 4},
    "pate": {"teachers": 40, "queries": 30},
    "federated": {"steps": 4, "local_steps": 2, "sites": 3, "split": "skewed"},
    "deepinsight": {"steps": 2, "side": 6, "batch_size": 60},
}


def train(out, learner="dpsgd", rows=3000, max_rows=None, **keys):
    """Whether a patient of the clinic smokes, which their ward tells."""
    usual = {
        "data": tables.frame(rows, max_rows or 1),
        "schema": tables.schema(max_rows),
        "target": "smoker",
        "epsilon": 3,
        "attacks": False,
    }
    return synthflow.train(**usual | keys, learner=learner, out=out)


def holdout(rows=1000):
    frame = tables.frame(rows, seed=1)
    return frame.assign(patient="H" + frame.patient)


def stripes(labels, seed=0, side=12):
    """(images, side, side): a bright bar in noise, lying for label 0 and upright for 1."""
    rng = np.random.default_rng(seed)
    images = rng.integers(0, 120, (len(labels), side, side), np.uint8)
    for image, label, at in zip(images, labels, rng.integers(4, 7, len(labels)), strict=True):
        (image.T if label else image)[at : at + 2] += 120
    return images


def write_npz(path, images=600, **arrays):
    train, test = np.arange(images) % 2, np.arange(100) % 2
    usual = {
        "train_images": stripes(train),
        "train_labels": train[:, None],
        "test_images": stripes(test, seed=1),
        "test_labels": test[:, None],
    }
    np.savez(path, **{key: each for key, each in (usual | arrays).items() if each is not None})
    return path


def write_folder(folder, images=200, classes=("lying", "upright")):
    labels = np.arange(images) % len(classes)
    for number, (label, image) in enumerate(zip(labels, stripes(labels), strict=True)):
        (folder / classes[label]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(folder / classes[label] / f"{number:03}.png")
    return folder


def train_on_images(images, out, learner="dpsgd", **keys):
    usual = {"unit": "row", "size": 12, "epsilon": 8, "account": "clinic", "attacks": False}
    return synthflow.train(images=images, out=out, learner=learner, **usual | keys)


@pytest.fixture
def inline_sites(monkeypatch):
    """Spares each site's process its import of torch."""

    @contextmanager
    def site_lines(names, _scheduler):
        with joined(dict.fromkeys(names, in_this_process)) as lines:
            yield lines

    monkeypatch.setattr("synthflow.pipelines.train.learning.site_lines", site_lines)
