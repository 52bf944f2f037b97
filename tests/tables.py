"""A made-up clinic, with the kinds of column and of dependence that real tables have."""

import json
import uuid
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from synthflow.pipelines.release import release
from synthflow.public.job import Recipe
from synthflow.public.schema import Schema

COLUMNS = {
    "patient": {"type": "id"},
    "age": {"type": "integer", "min": 0, "max": 110},
    "bmi": {"type": "number", "min": 10, "max": 90, "decimals": 1, "nullable": True},
    "cost": {"type": "number", "min": 0, "max": 1_000_000},
    "ward": {"type": "category", "values": ["A", "B", "ICU", "unused"]},
    "smoker": {"type": "boolean"},
}

JOB = """\
data: clinic.csv
schema: schema.yaml
out: out
epsilon: 1
synthesizers: [independent]
"""


def schema(max_rows=None, only=None, **keys):
    """The clinic's schema: by row, or by patient if `max_rows` is given."""
    unit = {"patient": "patient", "max_rows": max_rows} if max_rows else "row"
    columns = {name: COLUMNS[name] for name in only or COLUMNS}
    return {"name": "clinic", "unit": unit, "lifetime_epsilon": 1000, "columns": columns} | keys


def frame(rows=2000, rows_each=1, seed=0):
    rng = np.random.default_rng(seed)
    age = rng.normal(55, 15, rows).clip(18, 95).round()
    ward = np.where(rng.random(rows) < (age - 18) / 150, "ICU", rng.choice(["A", "B"], rows))
    bmi = (18 + age / 6 + rng.normal(0, 2, rows)).round(1)
    return pd.DataFrame(
        {
            "patient": [f"P{number // rows_each}" for number in range(rows)],
            "age": age.astype(int),
            "bmi": np.where(rng.random(rows) < 0.15, np.nan, bmi),
            "cost": rng.lognormal(6 + (ward == "ICU"), 0.6).round(2),
            "ward": ward,
            "smoker": rng.random(rows) < np.where(ward == "B", 0.7, 0.15),
        }
    )


@dataclass(frozen=True)
class Files:
    data: Path
    schema: Path
    job: Path
    out: Path


def write_clinic(folder, rows=2000, **schema_keys):
    files = Files(*(folder / name for name in ("clinic.csv", "schema.yaml", "job.yaml", "out")))
    frame(rows).to_csv(files.data, index=False)
    files.schema.write_text(json.dumps(schema(**schema_keys)))
    files.job.write_text(JOB)
    return files


def with_keys(clinic, **keys):
    """Rewrite the clinic's job with these keys added."""
    job = {"data": "clinic.csv", "schema": "schema.yaml", "out": "out", "epsilon": 1}
    clinic.job.write_text(json.dumps(job | {"synthesizers": ["independent"]} | keys))
    return clinic.job


def release_unattended(data, schema, out, epsilon=1, key=None, synthesizer="independent"):
    """Release as a flow does, without Prefect."""
    recipe = Recipe.parse({"epsilon": epsilon, "synthesizers": synthesizer})
    return release(data, Schema.load(schema), recipe, out, key or uuid.uuid4().hex)


def assert_valid(table, columns):
    """Every cell of a synthetic DataFrame is one that the schema allows."""
    assert list(table.columns) == list(columns)
    for name, column in columns.items():
        values = table[name].dropna()
        assert column.get("nullable") or len(values) == len(table), name
        if column["type"] == "id":
            assert values.is_unique
        elif column["type"] == "category":
            assert set(values) <= set(map(str, column["values"])), name
        elif column["type"] == "boolean":
            assert values.dtype.kind == "b", name
        else:
            assert values.between(column["min"], column["max"]).all(), name
            assert values.dtype.kind == ("i" if column["type"] == "integer" else "f"), name
            assert "decimals" not in column or values.equals(values.round(column["decimals"])), name
