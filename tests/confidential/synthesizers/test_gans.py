"""What the two GANs do beyond the contract."""

import numpy as np
import pandas as pd
import pytest
import torch

import synthflow
from synthflow.confidential.synthesizers import dpctgan, patectgan
from synthflow.confidential.synthesizers.ctgan.generator import Generator
from synthflow.confidential.training.session import torch_session
from synthflow.errors import RunError
from tests import tables
from tests.oracles import DEVICES, oracle_on

GANS = ["dpctgan", "patectgan"]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    ("name", "max_rows"), [("dpctgan", None), ("dpctgan", 3), ("patectgan", 3)]
)
def test_it_learns_how_columns_go_together(name, max_rows, device, tmp_path):
    real = tables.frame(6000, rows_each=max_rows or 1)
    synthesizer = {name: {"epochs": 10}}
    out = tmp_path / "model"
    synthflow.fit(real, tables.schema(max_rows), 8, synthesizer=synthesizer, device=device, out=out)
    table = synthflow.sample(out, 20_000)
    smokers = table.groupby("ward", observed=True).smoker.mean()

    assert table.age.corr(table.bmi) > 0.4
    assert smokers["B"] - smokers["A"] > 0.15
    assert table.age.mean() == pytest.approx(real.age.mean(), abs=1)
    assert table.bmi.isna().mean() == pytest.approx(0.15, abs=0.02)


def test_the_stored_generator_draws_as_the_trained_one_does():
    oracle = oracle_on(tables.frame(), 1e4)
    features = dpctgan.Settings(cells=3).measure_features(oracle, "cpu")
    with torch_session(oracle.rng), torch.no_grad():
        generator = Generator(features, 16)
        generator.output *= 5
        trained = generator.chosen(generator.chances(50_000))
    drawn = generator.sampler().draw(50_000, oracle.rng)
    codes = np.column_stack([cells.codes(drawn[cells.column]) for cells in features.partitions])
    stored = features.indicators(torch.tensor(codes))

    assert (trained.T @ trained - stored.T @ stored).abs().max() / 50_000 < 0.02


@pytest.mark.parametrize("name", GANS)
@pytest.mark.parametrize(("rate", "cause"), [(1e300, "grew without bound"), (30, "collapsed")])
def test_a_run_that_diverges_says_so_and_leaves_no_model(name, rate, cause, tmp_path):
    synthesizer, out = {name: {"epochs": 2, "learning_rate": rate}}, tmp_path / "model"
    with pytest.raises(RunError, match=f"diverged.*{cause}.*learning_rate"):
        synthflow.fit(tables.frame(), tables.schema(), 1, synthesizer=synthesizer, out=out)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", GANS)
def test_a_column_that_is_always_empty_stays_so(name):
    real = tables.frame(500).assign(bmi=pd.NA)
    model = synthflow.fit(real, tables.schema(), 100, synthesizer={name: {"epochs": 1}})
    assert model.sample(500).bmi.isna().mean() > 0.95


def test_defaults_follow_the_noisy_count_and_the_budget():
    frame = tables.frame(20_000)
    poor, rich = (dpctgan.plan_for(oracle_on(frame, r), dpctgan.Settings()) for r in (1e-3, 1))

    assert poor.steps < rich.steps
    assert poor.rate > rich.rate
    assert patectgan.default_teachers(1000) < patectgan.default_teachers(10_000)
    assert patectgan.default_epochs(1000, 1e-3) < patectgan.default_epochs(1000, 1)


@pytest.mark.parametrize("gan", [dpctgan, patectgan], ids=GANS)
def test_a_table_without_a_usable_row_is_trained_on_like_any_other(gan):
    oracle = oracle_on(tables.frame(3).assign(age="old"), 0.1, max_rows=2)
    sampler = gan.fit(oracle, gan.Settings(epochs=1), "cpu")
    assert len(sampler.draw(5, oracle.rng)["age"]) == 5
