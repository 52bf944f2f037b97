"""Studies on a real Dask scheduler and two workers."""

import os
import signal
import socket
from functools import partial

import dask
import pytest
from distributed import LocalCluster, Security

import synthflow
from synthflow.pipelines.executors.cluster import cluster
from synthflow.pipelines.executors.dispatch import Task, dispatch
from tests import studies
from tests.audit import canaries


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with studies.dask_cluster(tmp_path_factory.mktemp("dask")) as running:
        yield running


def study(clinic, running, synthesizer, **keys):
    keys |= {"synthesizers": synthesizer, "baselines": False, "scheduler": running.address}
    return synthflow.study(clinic.job, **keys).results


def test_a_study_outlives_a_worker_that_is_killed_half_way(clinic, odd, tmp_path):
    log = tmp_path / "fits"
    dies = {"odd": {"does": "die", "on_fit": 6, "log": str(log)}}
    with studies.dask_cluster(tmp_path) as running:
        results = study(clinic, running, dies, repeats=12)
        ended = {str(worker.pid): worker.poll() for worker in running.workers}
    processes = [process for process, _ in studies.fits(log)]

    assert (results.repeat.tolist(), set(results.error)) == (list(range(1, 13)), {""})
    assert ended.pop(processes[5]) == -signal.SIGKILL
    assert ended == {processes[-1]: None}


def test_gpu_cells_go_to_the_worker_that_has_one(clinic, odd, shared, tmp_path):
    log = tmp_path / "fits"
    results = study(clinic, shared, ["independent", {"odd-gpu": {"log": str(log)}}], repeats=4)

    assert results.device.tolist() == ["cpu"] * 4 + ["cuda"] * 4
    assert set(studies.fits(log)) == {(str(shared.workers[0].pid), "cuda")}


def test_a_failed_cell_leaves_no_value_in_the_clusters_logs(clinic, odd, shared):
    results = study(clinic, shared, {"odd": {"does": ["raise", "well"]}})

    assert results.error.astype(bool).tolist() == [True, False]
    assert not canaries.found_in(canaries.all_bytes(shared.folder))


def test_workers_do_not_spill_what_a_task_is_given(shared):
    rows = os.urandom(1000)
    look = Task(partial(studies.files_holding, shared.folder, rows), "look", gpu=False)
    with cluster(shared.address) as executor:
        assert [found for _, found in dispatch([look] * 4, executor)] == [[]] * 4
        scattered = executor.client.scatter(rows)
        assert look.work(), "these workers do spill what is sent in Dask's usual way"
        scattered.release()


def test_work_that_a_worker_cannot_do_stops_the_study_without_its_text(shared):
    task = Task(partial(int, "a cell"), "broken", gpu=False)
    with cluster(shared.address) as executor, pytest.raises(synthflow.RunError) as raised:
        list(dispatch([task], executor))
    assert "goes on where it stopped" in str(raised.value)
    assert "a cell" not in str(raised.value)


def test_a_scheduler_that_does_not_answer_is_bad_input(clinic):
    with socket.socket() as closed, dask.config.set({"distributed.comm.timeouts.connect": 0.2}):
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(synthflow.InputError, match="cannot connect"):
            synthflow.study(clinic.job, scheduler=f"127.0.0.1:{closed.getsockname()[1]}")
    assert not clinic.out.exists()


def test_short_tasks_of_one_kind_share_a_batch_once_their_length_is_known():
    sent = []

    class Costly(studies.Inline):
        batch_seconds = 10_000

        def submit(self, batch, gpu):
            future = super().submit(batch, gpu)
            sent.append(future.result().results)
            return future

    list(dispatch([Task(partial(str, kind), kind, gpu=False) for kind in "aaaabb"], Costly()))
    assert sent == [["a"], ["a", "a", "a"], ["b"], ["b"]]


def test_tls_takes_its_certificates_from_dasks_configuration(clinic, tmp_path):
    security = Security.temporary()
    (tmp_path / "key.pem").write_text(security.tls_client_key)
    (tmp_path / "cert.pem").write_text(security.tls_client_cert)
    certificates = {
        "distributed.comm.tls.ca-file": str(tmp_path / "cert.pem"),
        "distributed.comm.tls.client.cert": str(tmp_path / "cert.pem"),
        "distributed.comm.tls.client.key": str(tmp_path / "key.pem"),
    }
    on_loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "processes": False}
    with LocalCluster(n_workers=1, protocol="tls://", security=security, **on_loopback) as secured:
        with pytest.raises(synthflow.InputError, match="TLS settings"):
            synthflow.study(clinic.job, scheduler=secured.scheduler_address)
        with dask.config.set(certificates):
            done = synthflow.study(clinic.job, scheduler=secured.scheduler_address)
    assert done.results.error.tolist() == ["", ""]


@pytest.mark.parametrize("exposed", ["address", "workers"])
def test_a_cluster_that_says_it_reaches_beyond_loopback_is_refused(shared, monkeypatch, exposed):
    """Only the scheduler's answer is made up. Nothing connects to the address in it."""
    beyond = {"address": "tcp://dask.invalid:1", "workers": {"tcp://dask.invalid:1": {}}}
    identity = {"address": shared.address, "workers": {}} | {exposed: beyond[exposed]}
    with cluster(shared.address) as executor, monkeypatch.context() as patch:
        patch.setattr(executor.client, "sync", lambda *_, **__: identity)
        with pytest.raises(synthflow.InputError, match="real rows would travel in clear"):
            executor.slots(gpu=False)
