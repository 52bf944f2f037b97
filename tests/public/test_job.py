import json
from pathlib import Path

import jsonschema
import pytest
from ruamel.yaml import YAML

from synthflow import InputError, Schema
from synthflow.public.job import Job
from synthflow.public.json_schemas import json_schemas
from synthflow.public.train_job import TrainJob, trains

ROOT = Path(__file__).parents[2]
JOBS = [path for path in ROOT.glob("flows/*.yaml") if path.stem != "prefect"]
EXAMPLES = [("train" if trains(path) else "job", path) for path in JOBS]
EXAMPLES += [("schema", path) for path in ROOT.glob("schemas/*.yaml")]


def test_paths_are_relative_to_the_job_and_the_rest_has_defaults(tmp_path):
    (tmp_path / "nightly.yaml").write_text("data: a/t.csv\nschema: ../s.yaml\nout: /o\nepsilon: 2")
    job = Job.load(tmp_path / "nightly.yaml")

    assert (job.data, job.out) == (tmp_path / "a/t.csv", Path("/o"))
    assert job.schema_file == tmp_path.parent / "s.yaml"
    assert (job.name, job.epsilon, job.delta, job.on_invalid) == ("nightly", (2,), 1e-6, "stop")
    assert job.synthesizers == ({"mosaic": {}},)


def test_an_override_replaces_a_key_unless_it_is_none(clinic):
    assert Job.load(clinic.job, epsilon=3).epsilon == (3,)
    assert Job.load(clinic.job, epsilon=None).epsilon == (1,)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("epsilon: 0", "epsilon: should be greater than or equal to 0.001. The privacy loss"),
        ("epsilon:", "epsilon: should be a number"),
        ("epsilon: []", "epsilon: is empty"),
        ("epsilon: [1, nan]", "epsilon.item 2: should be a finite number"),
        ("epsilon: 1\ndelta: 0.5", "delta: should be less than or equal to 0.01"),
        ("epsilon: 1\ntraget: a", "traget: unknown key. Did you mean 'target'?"),
        ("epsilon: 1\non_invalid: skip", "on_invalid: should be 'stop' or 'repair'"),
    ],
)
def test_a_wrong_key_gives_one_line(clinic, line, message):
    clinic.job.write_text(f"data: a\nschema: b\nout: c\n{line}\n")
    with pytest.raises(InputError) as raised:
        Job.load(clinic.job)
    [problem] = raised.value.args
    assert problem.startswith(f"{clinic.job}: {message}")


@pytest.mark.parametrize(("name", "content"), json_schemas().items(), ids=json_schemas())
def test_the_json_schemas_are_current(name, content):
    assert json.loads((ROOT / "schemas" / name).read_bytes()) == content, "run `make schemas`"


@pytest.mark.parametrize(("kind", "path"), EXAMPLES)
def test_editors_and_the_product_accept_the_examples(kind, path):
    editor = jsonschema.Draft202012Validator(json_schemas()[f"{kind}.schema.json"])
    content = YAML(typ="safe").load(path)

    assert not list(editor.iter_errors(content))
    assert not editor.is_valid(content | {"colour": "red"})
    assert {"job": Job, "train": TrainJob, "schema": Schema}[kind].load(path).name


@pytest.mark.parametrize("name", ["flows/randhie.yaml", "schemas/randhie.yaml"])
def test_the_installed_demo_has_the_examples_files(name):
    assert (ROOT / "synthflow/pipelines/demo" / name).read_text() == (ROOT / name).read_text()


@pytest.mark.parametrize(
    "data",
    [
        '"jdbc:postgresql://u:SECRET@h/d"',
        '"host=h password=SECRET"',
        '{"postgresql://u:SECRET@h"}',
        "~SECRET/t.csv",
    ],
)
def test_a_mistaken_source_is_refused_and_not_repeated(tmp_path, data):
    (tmp_path / "job.yaml").write_text(f"data: {data}\nschema: s.yaml\nout: out\nepsilon: 1\n")
    with pytest.raises(InputError) as refusal:
        Job.load(tmp_path / "job.yaml")
    assert "SECRET" not in str(refusal.value)
