import os
import shutil
import sys
from pathlib import Path
from unittest.mock import Mock

import httpx
import pytest

import synthflow
from synthflow.confidential.data.table import Table
from synthflow.confidential.mechanisms import noise
from synthflow.pipelines import release as pipeline
from tests import tables
from tests.audit import canaries


@pytest.fixture
def flow(prefect):
    from synthflow.flows.release import release_flow

    return release_flow


def charges():
    return [charge.id for account in synthflow.budget() for charge in account.charges]


@pytest.mark.parametrize("auth", [None, ("synthflow", "wrong")])
def test_the_server_refuses_a_request_without_its_password(prefect, auth):
    assert prefect.url.startswith("http://127.0.0.1:")
    reply = httpx.post(f"{prefect.url}/flow_runs/filter", auth=auth, trust_env=False)
    assert reply.status_code == 401
    assert isinstance(prefect.post("/flow_runs/filter"), list)


def test_telemetry_is_off(flow):
    assert os.environ["DO_NOT_TRACK"] == "1"


@pytest.fixture
def server(prefect):
    """The module, as it runs where the user has no server."""
    from synthflow.flows import server

    with server.settings.temporary_settings({server.settings.PREFECT_API_URL: ""}):
        yield server


def test_a_server_that_does_not_start_is_an_expected_error(server, monkeypatch):
    monkeypatch.setattr(sys, "executable", shutil.which("false"))
    with pytest.raises(synthflow.RunError, match="did not start"), server.prefect_server():
        pass


def test_a_port_that_is_taken_is_refused(server, prefect):
    taken = server.prefect_server(httpx.URL(prefect.url).port)
    with pytest.raises(synthflow.InputError, match="Cannot listen on port"), taken:
        pass


def test_a_failed_run_sends_its_logs_before_the_server_stops(server, monkeypatch):
    steps = Mock()
    for step in ("start", "wait_until_healthy", "flush", "stop"):
        monkeypatch.setattr(server, f"_{step}", getattr(steps, step))
    with pytest.raises(synthflow.BudgetError), server.prefect_server():
        raise synthflow.BudgetError
    assert [name for name, *_ in steps.mock_calls][-2:] == ["flush", "stop"]


def test_the_flow_repairs_instead_of_stopping_and_stores_no_cell(flow, prefect, clinic, capfd):
    canaries.plant(clinic.data)
    state = flow(str(clinic.job), epsilon=2, return_state=True)

    release = synthflow.Release.open(state.result())
    assert (release.manifest.epsilon, [release.manifest.charge_id]) == (2, charges())
    tables.assert_valid(release.table, tables.COLUMNS)
    assert str(release.report) in prefect.logs(state.state_details.flow_run_id)
    assert str(clinic.job).encode() in prefect.stored_bytes()
    seen = [prefect.stored_bytes(), canaries.all_bytes(clinic.out), *capfd.readouterr()]
    assert not canaries.found_in(*seen)


def test_a_crash_that_quotes_a_cell_is_stored_without_it(flow, prefect, clinic, monkeypatch):
    monkeypatch.setattr(Table, "typed", lambda *_, **__: int(canaries.WORD))
    state = flow(str(clinic.job), return_state=True)

    assert state.is_failed()
    assert "Internal error: ValueError" in prefect.logs(state.state_details.flow_run_id)
    assert not canaries.found_in(prefect.stored_bytes())


def test_a_refusal_reaches_the_caller_and_logs_no_traceback(flow, prefect, clinic):
    synthflow.set_budget("clinic", 0.5)
    with pytest.raises(synthflow.BudgetError):
        flow(str(clinic.job))
    state = flow(str(clinic.job), return_state=True)

    logs = prefect.logs(state.state_details.flow_run_id)
    assert state.is_failed()
    assert "cannot pay for ε = 1" in logs
    assert "Traceback" not in logs


def fail_once_at(module, step, monkeypatch):
    """Make a step of the pipeline fail, and any noise after that fail the run."""
    original = getattr(module, step)

    def fail(*_):
        monkeypatch.setattr(module, step, original)
        monkeypatch.setattr(noise, "add_discrete_gaussian", None)
        raise ConnectionError

    monkeypatch.setattr(module, step, fail)


def test_a_retry_returns_the_release_that_was_paid_for(flow, clinic, monkeypatch):
    fail_once_at(pipeline.output, "write_index", monkeypatch)
    folder = flow.with_options(retries=1)(str(clinic.job))

    assert [synthflow.Release.open(folder).manifest.charge_id] == charges()
    assert (clinic.out / "index.html").exists()


def test_a_retry_of_a_run_that_left_nothing_fails(flow, clinic, monkeypatch):
    fail_once_at(pipeline.output, "publish", monkeypatch)
    with pytest.raises(synthflow.RunError, match="one draw of noise"):
        flow.with_options(retries=1)(str(clinic.job))

    assert len(charges()) == 1
    assert not clinic.out.exists()


def test_the_demo_releases_the_real_table_by_person(prefect, cli, tmp_path):
    ran = cli("demo", "--dir", tmp_path)

    assert ran.status == 0
    release = synthflow.Release.open(Path(ran.out.strip()).parent)
    assert release.folder.parent == tmp_path / "reports" / "randhie"
    assert release.manifest.unit.patient == "zper"
    assert release.manifest.rows == pytest.approx(20_190, abs=2000)
    runs = prefect.post("/flow_runs/filter")
    [run] = [run for run in runs if run["parameters"].get("job", "").startswith(str(tmp_path))]
    assert run["state_type"] == "COMPLETED"
