"""The original tools' environments and pipes, with a stand-in for sdv. Nothing is downloaded."""

import io
import json
import site
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import synthflow
from synthflow.confidential.study.originals import environments
from synthflow.public.originals import SDV, TOOLS

STAND_IN = """
import json, os, pathlib, time

class Metadata:
    load_from_dict = dict

class CTGANSynthesizer:
    def __init__(self, metadata, epochs=1):
        self.epochs = epochs

    def fit(self, tables):
        print("Training")
        pathlib.Path("checkpoint").write_text("rows")
        pathlib.Path(os.environ["SEEN"]).write_text(json.dumps([os.getcwd(), list(os.environ)]))
        self.tables = tables
        if self.epochs == 2:
            raise ValueError("too few rows")
        if self.epochs == 3:
            time.sleep(600)

    def sample(self, num_rows):
        return self.tables
"""


@pytest.fixture
def steps(monkeypatch):
    """Records the commands of an install, and runs only the one that makes the environment."""
    commands, step = [], environments._step

    def record(tool, command):
        commands.append(command)
        if "venv" in command:
            step(tool, [*command, "--without-pip"])

    monkeypatch.setattr(environments, "_step", record)
    return commands


@pytest.fixture
def seen(steps, tmp_path, monkeypatch):
    """Installs the stand-in, which returns the real rows and notes its surroundings here."""
    environments.install(SDV, sys.executable)
    [packages] = environments.python_of(SDV).parents[1].glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    (packages / "sdv").mkdir()
    for module in ("metadata.py", "single_table.py"):
        (packages / "sdv" / module).write_text(STAND_IN)
    monkeypatch.setenv("SEEN", str(tmp_path / "seen"))
    return tmp_path / "seen"


def test_rows_go_to_a_tool_and_back_and_nothing_stays_behind(seen, clinic, inline):
    choices = [{"sdv-ctgan": {"epochs": [1, 2]}}, {"sdv-ctgan": {"epochs": 3, "time_limit": 0.1}}]
    done = synthflow.study(clinic.job, synthesizers=choices, epsilon=[1, 2], baselines=False)
    good, failed, slow = done.results.to_dict("records")
    scratch, variables = json.loads(seen.read_text())

    assert (good["chi2"], good["tv3"], good["rows"], good["privacy"]) == (0, 0, 2000, "absent")
    assert done.results.epsilon.isna().all()
    assert "not private" in done.report.read_text()
    assert failed["error"] == "sdv-ctgan failed: ValueError: too few rows"
    assert "Raise `time_limit`" in slow["error"]
    assert not Path(scratch).exists()
    assert "SYNTHFLOW_HOME" not in variables


@pytest.mark.parametrize(("answer", "accepted"), [("y\n", True), ("\n", False), ("", False)])
def test_the_licence_is_shown_and_must_be_accepted(cli, steps, monkeypatch, answer, accepted):
    monkeypatch.setattr(sys, "stdin", io.StringIO(answer))
    ran = cli("tools", "install", "sdv")

    assert ran.err.index("Business Source License") < ran.err.index("Accept the licence")
    assert (ran.status == 0) == bool(steps) == environments.is_installed(SDV) == accepted
    assert ("yes" in cli("tools", "list").out) == accepted


def test_an_environment_of_other_versions_does_not_count(steps):
    environments.install(SDV, sys.executable)
    assert not environments.is_installed(replace(SDV, installs=(("sdv==1",),)))


def test_a_failed_install_says_why_and_leaves_nothing(cli, monkeypatch, home):
    monkeypatch.setitem(TOOLS, "sdv", replace(SDV, installs=(("--no-index", "--no-such-option"),)))
    ran = cli("tools", "install", "sdv", "--yes")

    assert ran.status == 1
    assert "no such option" in ran.err
    assert not (home / "tools" / "sdv").exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [(["gretl"], "Did you mean 'gretel'"), (["sdv", "--python", "./absent"], "Cannot run")],
)
def test_bad_input(cli, words, message):
    ran = cli("tools", "install", "--yes", *words)
    assert (ran.status, message in ran.err) == (2, True)
