import json

import pandas as pd
import pyarrow as pa
import pytest

import synthflow
from synthflow.public.models import model as models
from tests import tables


@pytest.fixture
def folder(tmp_path):
    out = tmp_path / "model"
    synthflow.fit(tables.frame(), tables.schema(), 1, synthesizer="independent", out=out)
    return out


def changed(**keys):
    return lambda content: json.dumps(json.loads(content) | keys).encode()


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("model.json", changed(format=2), "A newer synthflow wrote the model"),
        ("model.json", changed(format="one"), "is damaged"),
        ("model.json", changed(sampler={"kind": "pickle"}), "is damaged"),
        ("model.json", changed(schema={}), "is damaged"),
        ("model.json", lambda content: content[:-9], "is damaged"),
        ("model.json", lambda _: b"[]", "is damaged"),
        ("weights.safetensors", lambda content: content[:-9], "is damaged"),
        ("weights.safetensors", lambda _: b"", "is damaged"),
    ],
)
def test_a_damaged_or_newer_model_is_refused(folder, name, damage, message):
    (folder / name).write_bytes(damage((folder / name).read_bytes()))
    with pytest.raises(synthflow.InputError, match=message):
        synthflow.load(folder)


def test_a_missing_file_is_named(folder):
    (folder / "weights.safetensors").unlink()
    with pytest.raises(synthflow.InputError, match=r"Cannot read .*weights\.safetensors"):
        synthflow.load(folder)


def test_batches_make_one_table_with_distinct_ids(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(models, "BATCH_ROWS", 40)
    model = synthflow.load(folder)
    model.sample_to(tmp_path / "t.parquet", 100, seed=1)
    table = model.sample(100, seed=1)

    tables.assert_valid(table, tables.COLUMNS)
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "t.parquet"), table)
    assert len(table) == 100


def test_a_seed_gives_the_same_rows_on_any_number_of_threads(folder, monkeypatch):
    monkeypatch.setattr(models, "BATCH_ROWS", 40)
    model, drawn = synthflow.load(folder), []
    for threads in 1, 4:
        monkeypatch.setattr(pa, "cpu_count", lambda threads=threads: threads)
        drawn.append(model.sample(400, seed=1))

    pd.testing.assert_frame_equal(*drawn)
    assert drawn[0]["cost"].nunique() > 300
