"""Bad input: a cause and a cure, no value, no charge and nothing half-written."""

import json

import pytest

import synthflow
from tests import tables
from tests.audit import canaries


def saved(frame):
    return lambda clinic: frame.to_csv(clinic.data, index=False)


def with_schema(**keys):
    return lambda clinic: clinic.schema.write_text(json.dumps(tables.schema(**keys)))


BAD_FILES = {
    "missing table": (lambda clinic: clinic.data.unlink(), "Cannot read", "Check the path"),
    "missing schema": (lambda clinic: clinic.schema.unlink(), "Cannot read", "Check the path"),
    "missing column": (saved(tables.frame().drop(columns="age")), "no column 'age'", "Add it"),
    "unreadable cell": (
        lambda clinic: canaries.plant(clinic.data),
        "'age': 1 cell (line 2005)",
        "Correct them",
    ),
    "no rows": (saved(tables.frame(0)), "has no rows", "Export the table again"),
    "empty file": (lambda clinic: clinic.data.write_text(""), "is empty", "Export the table again"),
    "unknown key": (with_schema(colums={}), "colums: unknown key", "Did you mean 'columns'"),
    "unwritable folder": (
        lambda clinic: clinic.out.write_text(""),
        "Cannot write to",
        "Choose a folder",
    ),
}


def arguments(command, clinic):
    common = [command, clinic.data, "--schema", clinic.schema, "--out", clinic.out / "new.csv"]
    return common if command == "check" else [*common, "--synthesizer", "independent"]


@pytest.fixture
def refused(cli, tmp_path):
    def run(*words, status=2):
        files, accounts = sorted(tmp_path.rglob("*")), synthflow.budget()
        ran = cli(*words)
        assert ran.status == status
        assert (sorted(tmp_path.rglob("*")), synthflow.budget()) == (files, accounts)
        assert not canaries.found_in(ran.out, ran.err)
        return ran.err

    return run


@pytest.mark.parametrize("command", ["release", "fit", "check"])
@pytest.mark.parametrize(("spoil", "cause", "cure"), BAD_FILES.values(), ids=BAD_FILES)
def test_a_bad_file(refused, clinic, command, spoil, cause, cure):
    spoil(clinic)
    message = refused(*arguments(command, clinic), *["--epsilon", 1] * (command != "check"))
    assert cause in message
    assert cure in message


@pytest.mark.parametrize("command", ["release", "fit"])
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--epsilon 0", "epsilon: should be greater than or equal to 0.001"),
        ("--epsilon -1", "epsilon: should be greater than or equal to 0.001"),
        ("--epsilon nan", "epsilon: should be a finite number"),
        ("--epsilon 1 --delta 1", "delta: should be less than or equal to 0.01"),
        ("--epsilon 1 --synthesizer mosaik", "Did you mean 'mosaic'?"),
    ],
)
def test_a_bad_option(refused, clinic, command, options, message):
    assert message in refused(*arguments(command, clinic), *options.split())


@pytest.mark.parametrize(
    ("line", "message"),
    [("detla: 1e-9", "Did you mean 'delta'?"), ("target: costs", "Did you mean 'cost'?")],
)
def test_a_bad_job(refused, clinic, line, message):
    clinic.job.write_text(tables.JOB + line)
    assert message in refused("release", clinic.job)


def test_a_table_without_its_options(refused, clinic):
    assert "needs a schema, an epsilon and an out folder" in refused("release", clinic.data)


@pytest.mark.parametrize("command", ["release", "fit"])
def test_a_spent_budget(refused, clinic, command):
    synthflow.set_budget("clinic", 1)
    synthflow.release(clinic.job)
    message = refused(*arguments(command, clinic), "--epsilon", 1, status=3)
    assert "synthflow budget set clinic" in message


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("budget clinik", "Did you mean 'clinic'?"),
        ("budget set clinic", "budget set NAME --epsilon E"),
        ("budget set clinic --epsilon 0", "epsilon: should be greater"),
        ("sample nowhere --out t.csv", "Name a folder that `synthflow fit`"),
        ("sample out/latest --out t.csv --rows 0", "rows: should be greater"),
        ("sample out/latest --out t.csv --seed -1", "seed: should be greater"),
        ("sample out/latest --out t.xlsx", "End the name in .csv"),
        ("sample out/latest --out out", "is a folder. Name a file"),
        (
            "fit clinic.csv --schema schema.yaml --epsilon 1 --synthesizer independent --out out",
            "already exists",
        ),
    ],
)
def test_a_bad_command_after_a_release(refused, clinic, tmp_path, monkeypatch, words, message):
    synthflow.release(clinic.job)
    monkeypatch.chdir(tmp_path)
    assert message in refused(*words.split())
