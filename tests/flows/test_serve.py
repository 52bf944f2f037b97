"""`synthflow serve` as a process, on the tests' Prefect server and a ledger on PostgreSQL."""

import json
import subprocess
import sys
import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

import synthflow
from synthflow.ledger import book
from tests import tables
from tests.audit import canaries
from tests.postgres import PASSWORD

PATIENCE_SECONDS = 300
"""Only a test that fails waits this long."""


def eventually(find):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := find()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.25)
    return found


@contextmanager
def serving(prefect, log, *jobs):
    command = [sys.executable, "-m", "synthflow", "serve", *jobs]
    environment = prefect.environment | {"PREFECT_RUNNER_POLL_FREQUENCY": "1"}
    with (
        log.open("w") as output,
        subprocess.Popen(command, env=environment, stdout=output, stderr=output) as process,
    ):
        try:
            yield process
        finally:
            process.terminate()


def deployments(prefect, name):
    return prefect.post("/deployments/filter", deployments={"name": {"any_": [name]}})


def ended_runs(prefect, name):
    ended = {"type": {"any_": ["COMPLETED", "FAILED", "CANCELLED", "CRASHED"]}}
    named = {"name": {"any_": [name]}}
    return prefect.post("/flow_runs/filter", deployments=named, flow_runs={"state": ended})


def run_and_watch(prefect, *arguments):
    command = [sys.executable, "-m", "prefect", "deployment", "run", *arguments]
    command += ["--watch", "--watch-interval", "1", "--watch-timeout", str(PATIENCE_SECONDS)]
    return subprocess.run(command, env=prefect.environment, capture_output=True, check=False)


def messages(prefect, event, job):
    wanted = {"event": {"name": [event]}, "resource": {"id": [f"synthflow.job.{job}"]}}
    found = prefect.post("/events/filter", filter=wanted)["events"]
    return [each["payload"]["message"] for each in found]


def artifacts(prefect, job):
    found = prefect.post("/artifacts/filter", artifacts={"key": {"any_": [f"release-{job}"]}})
    return "\n".join(artifact["data"] for artifact in found)


def test_served_jobs_run_on_request_and_on_schedule(prefect, on_postgres, tmp_path):
    (tmp_path / "timed").mkdir()
    asked = tables.write_clinic(tmp_path, lifetime_epsilon=2.1)
    timed = tables.write_clinic(tmp_path / "timed", name="timed", lifetime_epsilon=10)
    tables.with_keys(asked, name="asked")
    tables.with_keys(timed, name="timed", schedule="* * * * *", timezone="Asia/Tokyo")
    canaries.plant(asked.data), canaries.plant(timed.data)
    log = tmp_path / "serve.log"

    with serving(prefect, log, asked.job, timed.job) as process:
        eventually(lambda: len(deployments(prefect, "timed")) == 2 or process.poll() is not None)
        assert "The budget ends on" in log.read_text()
        schedules = [each for found in deployments(prefect, "timed") for each in found["schedules"]]
        assert [each["schedule"]["timezone"] for each in schedules] == ["Asia/Tokyo"]

        assert run_and_watch(prefect, "release/asked", "-p", "epsilon=2").returncode == 0
        assert run_and_watch(prefect, "release/asked").returncode == 1
        eventually(lambda: "COMPLETED" in [r["state_type"] for r in ended_runs(prefect, "timed")])

    synthflow.verify(asked.out / "latest")
    release = synthflow.Release.open((asked.out / "latest").resolve())
    assert release.manifest.epsilon == 2
    assert str(release.report) in artifacts(prefect, "asked")
    [failed] = [run for run in ended_runs(prefect, "asked") if run["state_type"] == "FAILED"]
    assert "cannot pay for ε = 1" in failed["state"]["message"]
    [refusal] = eventually(lambda: messages(prefect, "synthflow.release.failed", "asked"))
    assert "cannot pay for ε = 1" in refusal
    [warning] = eventually(lambda: messages(prefect, "synthflow.budget.low", "asked"))
    assert "can pay for 0 more releases" in warning

    assert synthflow.verify(timed.out / "latest").charge
    assert any(key.startswith("timed/timed@") for key in book.charge_ids())
    seen = prefect.stored_bytes() + log.read_bytes() + canaries.all_bytes(asked.out, timed.out)
    assert not canaries.found_in(seen)
    assert PASSWORD.encode() not in seen


def test_a_stale_run_is_dropped_before_the_charge(prefect, clinic, monkeypatch):
    from prefect import tags

    from synthflow.flows.release import release_flow

    monkeypatch.setattr(book, "now", lambda: datetime.now(UTC) + timedelta(days=7))
    with tags("auto-scheduled"):
        state = release_flow(str(tables.with_keys(clinic, schedule="0 2 * * *")), return_state=True)

    assert (state.is_cancelled(), state.name) == (True, "Stale")
    assert synthflow.budget() == []


def test_a_held_release_completes_its_run_and_raises_an_event(prefect, clinic):
    from synthflow.flows.release import release_flow

    folder = release_flow(str(tables.with_keys(clinic, name="shy", publish={"approval": True})))

    [message] = eventually(lambda: messages(prefect, "synthflow.release.held", "shy"))
    assert message == f"{folder} is held. The job asks for a curator's approval."
    assert not messages(prefect, "synthflow.budget.low", "shy")


@pytest.mark.parametrize(
    ("keys", "cure"),
    [({}, "a `name` of its own"), ({"name": "a/b"}, "Prefect takes none of")],
)
def test_serve_refuses_names_that_prefect_would_mix_up(prefect, cli, clinic, keys, cure):
    twin = clinic.job.with_suffix(".yml")
    twin.write_text(tables.with_keys(clinic, **keys).read_text())
    ran = cli("serve", clinic.job, twin)
    assert ran.status == 2
    assert cure in ran.err


def test_the_shipped_deployments_name_flows_and_jobs_that_exist(prefect):
    from prefect.flows import load_flow_from_entrypoint
    from ruamel.yaml import YAML

    from synthflow.public.job import Job

    root = Path(__file__).parents[2]
    for each in YAML().load(root / "flows" / "prefect.yaml")["deployments"]:
        job = Job.load(root / each["parameters"]["job"])
        is_release = load_flow_from_entrypoint(each["entrypoint"]).name == "release"
        wanted = [{"cron": job.schedule, "timezone": job.timezone}] * is_release
        assert json.loads(json.dumps(each.get("schedules", []))) == wanted
