"""Releases that are killed, run out of disk, lose their database or run at once."""

import signal
from functools import partial

import pytest
from psycopg.conninfo import conninfo_to_dict

import synthflow
from tests import drills, tables

STAGES = {"nothing", "charged", "released"}


@pytest.fixture
def clinic(tmp_path):
    return tables.write_clinic(tmp_path, only=["age", "ward"])


def strike(*arguments):
    ends = drills.in_fresh_process(drills.strike_along_a_release, *arguments)
    print(sorted(ends.items()))
    return {status for status, _ in ends}, {stage for _, stage in ends}


def test_a_kill_at_any_step_leaves_nothing_unpaid_or_partial(clinic, request):
    statuses, stages = strike(clinic, request.config.getoption("--faults"), drills.kill)
    assert (statuses, stages) == ({-signal.SIGKILL}, STAGES)


def test_a_disk_that_fills_at_any_step_is_an_expected_error(clinic, request):
    statuses, stages = strike(clinic, request.config.getoption("--faults"), drills.fill_disk)
    assert statuses <= {0, 1, 2}
    assert stages == STAGES


def test_a_database_that_goes_at_any_step_is_an_expected_error(
    clinic, cluster, on_postgres, request
):
    name = conninfo_to_dict(on_postgres)["dbname"]
    allow = f"ALTER DATABASE {name} ALLOW_CONNECTIONS "
    evict = f"SELECT pg_terminate_backend(pid, 9000) FROM pg_stat_activity WHERE datname = '{name}'"
    go = partial(cluster.execute, f"{allow} false; {evict}")
    come_back = partial(cluster.execute, f"{allow} true")
    statuses, stages = strike(clinic, request.config.getoption("--faults"), go, come_back)
    assert statuses == {0, 1}
    assert stages >= {"nothing", "released"}


def test_runs_at_once_make_one_release_for_each_key(clinic, either_ledger):
    statuses = drills.in_fresh_process(drills.release_at_once, clinic, ["monday", "tuesday"] * 2)
    assert statuses == [0] * 4
    assert len(synthflow.budget("clinic").charges) == len(list(clinic.out.glob("[0-9]*"))) == 2
