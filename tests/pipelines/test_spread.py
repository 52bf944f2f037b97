"""`fit` and `release` on a real Dask scheduler, whose two workers read the table's files."""

import os
import signal
from functools import partial

import pytest
from distributed import Client

import synthflow
from synthflow.confidential.oracle import Oracle
from synthflow.pipelines.executors.holding import dask_workers
from tests import partitioned, stays, studies, tables
from tests.audit import canaries

holding_cluster = partial(studies.dask_cluster, options=["--memory-limit=0"])


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with holding_cluster(tmp_path_factory.mktemp("dask")) as running:
        yield running


@pytest.fixture
def files(tmp_path):
    return partitioned.write_files(tmp_path, [700, 1500, 1501, 2200], [".parquet", ".csv"])


def charges():
    return sum(len(account.charges) for account in synthflow.budget())


def once_before_counting(act, monkeypatch):
    """By then the rows are bounded, the votes are cast, and noise was added to some counts."""
    count, pending = Oracle.count, [act]

    def counting(*arguments):
        while pending:
            pending.pop()()
        return count(*arguments)

    monkeypatch.setattr(Oracle, "count", counting)


def kill(worker):
    worker.send_signal(signal.SIGKILL)
    worker.wait()


def test_workers_give_the_same_statistics_as_one_machine(files, shared, tmp_path, monkeypatch):
    tape = partitioned.recorded(lambda: partitioned.release(files, tmp_path / "a"))
    held = []
    with Client(shared.address, set_as_default=False) as client:
        once_before_counting(lambda: held.extend(client.has_what().values()), monkeypatch)
        run = partial(partitioned.release, files, tmp_path / "b", scheduler=shared.address)
        partitioned.assert_repeats(tape, run)
    assert list(map(bool, held)) == [True, True]


def test_a_lost_worker_changes_no_statistic(files, tmp_path, monkeypatch):
    tape = partitioned.recorded(lambda: partitioned.release(files, tmp_path / "a"))
    with holding_cluster(tmp_path) as running:
        once_before_counting(partial(kill, running.workers[0]), monkeypatch)
        run = partial(partitioned.release, files, tmp_path / "b", scheduler=running.address)
        partitioned.assert_repeats(tape, run)
        assert running.workers[0].poll() == -signal.SIGKILL


def test_a_file_that_changed_is_not_read_in_a_lost_workers_place(files, tmp_path, monkeypatch):
    def rewrite_and_kill():
        for path in tmp_path.glob(files.name):
            before = path.stat()
            path.write_bytes(path.read_bytes())
            os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        kill(running.workers[0])

    once_before_counting(rewrite_and_kill, monkeypatch)
    with (
        holding_cluster(tmp_path) as running,
        pytest.raises(synthflow.RunError, match=r"(?s)missing or changed.*The charge stands"),
    ):
        partitioned.release(files, tmp_path / "out", scheduler=running.address)
    assert not (tmp_path / "out").exists()


def test_the_command_takes_a_scheduler_and_training_gathers_the_rows(cli, clinic, shared):
    options = ["--epsilon", 3, "--synthesizer", "dpctgan", "--set", "epochs=1", "--out", clinic.out]
    ran = cli(
        "fit", clinic.data, "--schema", clinic.schema, *options, "--scheduler", shared.address
    )
    assert ran.status == 0
    assert synthflow.load(clinic.out).rows == pytest.approx(2000, abs=200)


def test_faults_are_told_as_on_one_machine(files, shared):
    def refusal(**keys):
        with pytest.raises(synthflow.InputError, match=r"stays-00\.parquet") as raised:
            synthflow.fit(files, partitioned.SCHEMA, 1, **keys)
        return raised.value.args

    assert refusal(scheduler=shared.address) == refusal()
    assert charges() == 0


def test_no_value_reaches_the_clusters_logs_or_an_error(clinic, shared, caplog):
    caplog.set_level("DEBUG")
    canaries.plant(clinic.data)
    synthflow.release(tables.with_keys(clinic, scheduler=shared.address, on_invalid="repair"))
    with dask_workers(shared.address) as workers:
        failed = workers.submit(int, workers.submit(partial(str, canaries.WORD)))
        with pytest.raises(synthflow.InputError, match="Internal error: ValueError") as raised:
            workers.fetch([workers.submit(str, failed)])

    assert not canaries.found_in(canaries.all_bytes(shared.folder), str(raised.value), caplog.text)


def test_what_workers_cannot_read_is_refused_before_the_charge(clinic, shared):
    with pytest.raises(synthflow.InputError, match="must be in files"):
        synthflow.fit(stays.frame(), stays.schema(), 1, scheduler=shared.address)
    continual = {"repeat": "continual", "horizon": 3, "row_id": "patient"}
    with pytest.raises(synthflow.InputError, match="scheduler: `continual`"):
        synthflow.release(tables.with_keys(clinic, scheduler=shared.address, **continual))
    assert charges() == 0


def test_a_worker_that_could_spill_rows_is_refused(clinic, tmp_path):
    with (
        studies.dask_cluster(tmp_path, workers=1) as running,
        pytest.raises(synthflow.InputError, match="--memory-limit 0"),
    ):
        synthflow.release(clinic.job, scheduler=running.address)
    assert charges() == 0
