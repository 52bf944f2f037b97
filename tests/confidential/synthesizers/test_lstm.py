import numpy as np
import pandas as pd
import pytest
import torch

import synthflow
from synthflow.confidential.opacus_parts import GradSampleModule
from synthflow.confidential.synthesizers.lstm.network import Network
from synthflow.confidential.training.features import Features
from synthflow.confidential.training.rows import Rows
from synthflow.confidential.training.session import torch_session
from synthflow.public.encoding import Cells, Marginal
from synthflow.public.schema import Schema
from tests import tables

MASSES = {"age": [0.5, 0.3, 0.2], "smoker": [0.9, 0.1], "ward": [0.1, 0.2, 0.3, 0.4]}
SHAPE = [len(mass) for mass in MASSES.values()]
EVERY_ROW = Rows(torch.tensor(list(np.ndindex(*SHAPE))), torch.empty(0))


def untrained():
    marginals = [
        Marginal(
            Cells(name, np.arange(len(mass) + 1) - 0.5, np.append(np.arange(len(mass)), 0)),
            np.append(mass, 0),
        )
        for name, mass in MASSES.items()
    ]
    return Network(Features(marginals, Schema.load(tables.schema()), "cpu"), width=4)


def scrambled():
    with torch_session(np.random.default_rng(0)):
        network = untrained()
        for weights in network.parameters():
            torch.nn.init.normal_(weights)
    return network


def chances_by_loss(network):
    given_first = (-network.losses(EVERY_ROW)).exp().detach().numpy().reshape(SHAPE)
    return given_first * np.array(MASSES["age"])[:, None, None]


def chances_by_drawing(sampler, rows=50_000):
    drawn = sampler.draw(rows, np.random.default_rng(0))
    edges = [np.arange(size + 1) - 0.5 for size in SHAPE]
    return np.histogramdd(list(drawn.values()), edges)[0] / rows


def test_it_starts_from_the_marginals():
    independent = np.einsum("i,j,k->ijk", *MASSES.values())
    assert chances_by_loss(untrained()) == pytest.approx(independent, abs=1e-6)


def test_the_numpy_sampler_draws_what_the_network_was_trained_to():
    network = scrambled()
    chances = chances_by_loss(network)

    assert chances.sum() == pytest.approx(1)
    assert chances_by_drawing(network.sampler()) == pytest.approx(chances, abs=0.007)


def test_calibration_restores_the_marginals():
    sampler = scrambled().sampler()
    before, after = (
        chances_by_drawing(each).sum(axis=(0, 1))
        for each in (sampler, sampler.calibrated(np.random.default_rng(1)))
    )
    assert before != pytest.approx(MASSES["ward"], abs=0.05)
    assert after == pytest.approx(MASSES["ward"], abs=0.01)


@pytest.mark.filterwarnings("ignore:Full backward hook")
def test_the_gradient_that_is_clipped_for_a_row_is_that_row_s_own():
    batched, alone = scrambled(), scrambled()
    GradSampleModule(batched, loss_reduction="sum")
    batched.losses(EVERY_ROW).sum().backward()
    alone.losses(Rows(EVERY_ROW.codes[7:8], torch.empty(0))).sum().backward()

    for together, own in zip(batched.parameters(), alone.parameters(), strict=True):
        if own.requires_grad:
            torch.testing.assert_close(together.grad_sample[7], own.grad)


def test_it_remembers_a_token_across_other_columns():
    labels = np.random.default_rng(0).integers(4, size=(3000, 5))
    labels[:, 4] = labels[:, 0]
    frame = pd.DataFrame(labels).add_prefix("c")
    columns = {name: {"type": "category", "values": list(range(4))} for name in frame}
    schema = {"name": "copies", "unit": "row", "columns": columns}
    table = synthflow.fit(frame, schema, 3, synthesizer={"lstm": {"epochs": 5}}).sample(5000)

    assert (table["c0"] == table["c4"]).mean() > 0.85
    assert (table["c0"] == table["c3"]).mean() == pytest.approx(0.25, abs=0.06)


def test_a_run_that_diverges_says_so_and_leaves_no_model(tmp_path):
    wild = {"lstm": {"learning_rate": 1e9}}
    with pytest.raises(synthflow.RunError, match=r"diverged.*smaller `learning_rate`"):
        synthflow.fit(tables.frame(), tables.schema(), 1, synthesizer=wild, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()
