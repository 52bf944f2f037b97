"""What every synthesizer must do."""

import os
import subprocess
import sys

import pandas as pd
import pytest

import synthflow
from synthflow.confidential.synthesizers import candidates
from synthflow.confidential.synthesizers.registry import BUILT_IN, find
from tests import tables
from tests.audit.replay import audit
from tests.oracles import DEVICES

QUICK_SETTINGS = {
    "dpctgan": {"epochs": 1, "batch_size": 300, "generator_width": 8},
    "lstm": {"epochs": 1, "batch_size": 300, "width": 8},
    "mwem": {"particles": 2000},
    "patectgan": {"epochs": 2, "batch_size": 100, "teachers": 100, "generator_width": 8},
}

SAMPLE_WITHOUT_TORCH = """
import sys, synthflow
synthflow.load(sys.argv[1]).sample_to(sys.argv[2])
assert "torch" not in sys.modules
"""


@pytest.fixture(params=BUILT_IN)
def synthesizer(request):
    return {request.param: QUICK_SETTINGS.get(request.param, {})}


def test_rows_are_valid_and_a_seed_repeats_them_after_saving(synthesizer, tmp_path):
    model = synthflow.fit(tables.frame(), tables.schema(), 1, synthesizer=synthesizer)
    model.save(tmp_path / "model")
    table = model.sample(500, seed=1)

    tables.assert_valid(table, tables.COLUMNS)
    pd.testing.assert_frame_equal(synthflow.sample(tmp_path / "model", 500, seed=1), table)
    assert not model.sample(500, seed=2).equals(table)
    assert len(model.sample(1)) == 1
    assert len(model.sample()) == model.rows == pytest.approx(2000, abs=300)


@pytest.mark.parametrize("max_rows", [None, 3])
def test_record_and_replay(synthesizer, max_rows):
    def fit(data, schema, out):
        synthflow.fit(data, schema, 3, synthesizer=synthesizer, on_invalid="repair", out=out)

    assert audit(fit, max_rows=max_rows).largest_move == pytest.approx(1)


@pytest.mark.parametrize(("rows", "epsilon"), [(1, 1), (5, 100), (300, 0.01)])
def test_tiny_tables_and_tiny_budgets(synthesizer, rows, epsilon):
    model = synthflow.fit(tables.frame(rows), tables.schema(), epsilon, synthesizer=synthesizer)
    tables.assert_valid(model.sample(50), tables.COLUMNS)


@pytest.mark.parametrize("only", [["ward", "smoker"], ["age", "bmi"], ["cost"], ["ward"]])
def test_tables_of_one_kind_or_one_column(synthesizer, only):
    schema = tables.schema(only=only)
    model = synthflow.fit(tables.frame(), schema, 1, synthesizer=synthesizer)
    tables.assert_valid(model.sample(), schema["columns"])


def test_a_wrong_setting_is_refused_before_the_charge(synthesizer):
    [name] = synthesizer
    with pytest.raises(synthflow.InputError, match=f"{name}: colour: unknown key"):
        synthflow.fit(tables.frame(), tables.schema(), 1, synthesizer={name: {"colour": 3}})
    assert synthflow.budget() == []


def test_cuda_without_a_gpu_is_refused_before_the_charge(synthesizer, monkeypatch):
    monkeypatch.setattr(candidates, "has_gpu", lambda: False)
    with pytest.raises(synthflow.InputError, match=r"no CUDA GPU here\. Use `cpu` or `auto`"):
        synthflow.fit(tables.frame(), tables.schema(), 1, synthesizer=synthesizer, device="cuda")
    assert synthflow.budget() == []


@pytest.mark.parametrize("device", DEVICES)
def test_a_model_from_any_device_samples_without_torch_or_a_gpu(synthesizer, device, tmp_path):
    [name], folder, out = synthesizer, tmp_path / "model", tmp_path / "rows.parquet"
    schema = tables.schema(max_rows=2)
    model = synthflow.fit(
        tables.frame(rows_each=2), schema, 1, synthesizer=synthesizer, device=device, out=folder
    )
    command = [sys.executable, "-c", SAMPLE_WITHOUT_TORCH, folder, out]
    subprocess.run(command, env=os.environ | {"CUDA_VISIBLE_DEVICES": ""}, check=True)

    assert model.device == (device if find(name).gains_from_gpu else "cpu")
    tables.assert_valid(pd.read_parquet(out), tables.COLUMNS)
