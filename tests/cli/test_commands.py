import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import synthflow
from tests import tables


def test_release_prints_only_the_reports_path(cli, clinic):
    ran = cli("release", clinic.job, "--epsilon", 2)

    assert ran.status == 0
    assert Path(ran.out.strip()).samefile(clinic.out / "latest" / "report.html")
    assert "at ε = 2" in ran.err


def test_fit_then_sample(cli, clinic, tmp_path):
    options = ["--schema", clinic.schema, "--epsilon", 1, "--out", clinic.out]
    assert cli("fit", clinic.data, *options).status == 0
    for name in ("a.csv", "b.csv"):
        assert cli("sample", clinic.out, "--seed", 1, "--out", tmp_path / name).status == 0

    table = pd.read_csv(tmp_path / "a.csv")
    tables.assert_valid(table, tables.COLUMNS)
    assert len(table) == synthflow.load(clinic.out).rows
    assert (tmp_path / "a.csv").read_bytes() == (tmp_path / "b.csv").read_bytes()
    assert len(synthflow.budget("clinic").charges) == 1


def test_check_marks_its_counts_confidential(cli, clinic):
    ran = cli("check", clinic.data, "--schema", clinic.schema)
    assert (ran.status, ran.out[:12]) == (0, "CONFIDENTIAL")
    assert "2,000 rows" in ran.out


def test_budget_shows_and_sets_accounts(cli, clinic):
    assert "no account yet" in cli("budget").err
    charge_id = synthflow.release(clinic.job).manifest.charge_id
    assert cli("budget", "set", "clinic", "--epsilon", 20).status == 0

    [account] = json.loads(cli("budget", "--json").out)
    assert (account["lifetime_epsilon"], account["charges"][0]["id"]) == (20, charge_id)
    assert charge_id in cli("budget", "clinic").out


@pytest.mark.parametrize(
    "words",
    [
        "--help",
        "budget",
        "check clinic.csv --schema schema.yaml",
        "sample out/latest --out t.csv",
    ],
)
def test_light_commands_import_neither_torch_nor_prefect(clinic, tmp_path, words):
    if "sample" in words:
        synthflow.release(clinic.job, synthesizer="mosaic")
    command = [sys.executable, "-X", "importtime", "-m", "synthflow", *words.split()]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)

    imported = {line.split("|")[-1].strip() for line in ran.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"torch", "prefect"}
