"""Parts for tests of studies: a synthesizer that misbehaves on request, and a real Dask cluster."""

import json
import os
import signal
import subprocess
import sys
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import pytest

from synthflow.confidential.synthesizers import independent
from synthflow.confidential.synthesizers.registry import ENTRY_POINT_GROUP, Synthesizer
from synthflow.pipelines.executors.executor import perform
from synthflow.public.spec import Spec
from tests.audit import canaries

ROOT = Path(__file__).parents[1]


class Settings(Spec):
    does: Literal["well", "poorly", "raise", "die", "interrupt"] = "well"
    log: Path | None = None
    """Takes a line for each fit: the process and the device."""
    on_fit: int | None = None
    """Misbehave only in this fit, counted by the log's lines."""


def _fit(oracle, settings, device):
    does = settings.does
    if settings.log:
        with settings.log.open("ab", buffering=0) as log:
            log.write(f"{os.getpid()} {device}\n".encode())
            number = settings.log.read_bytes()[: log.tell()].count(b"\n")
        does = does if settings.on_fit in (None, number) else "well"
    if does == "raise":
        raise ValueError(canaries.WORD)
    if does == "interrupt":
        raise KeyboardInterrupt
    if does == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    share = 1e-5 if does == "poorly" else 1
    return independent.fit(oracle.portion(oracle.rho * share), independent.Settings(), device)


ODD = Synthesizer(_fit, Settings)
ODD_GPU = Synthesizer(_fit, Settings, gains_from_gpu=lambda _schema: True)


def fits(log):
    """The process and the device of each fit so far."""
    return [tuple(line.split()) for line in log.read_text().splitlines()]


def write_plugin(site):
    info = site / "odd-1.0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: odd\nVersion: 1.0\n")
    entries = f"[{ENTRY_POINT_GROUP}]\nodd = {__name__}:ODD\nodd-gpu = {__name__}:ODD_GPU\n"
    (info / "entry_points.txt").write_text(entries)
    return site


@pytest.fixture
def odd(tmp_path_factory, monkeypatch):
    """Installs the synthesizers `odd` and `odd-gpu`."""
    monkeypatch.syspath_prepend(write_plugin(tmp_path_factory.mktemp("site")))


class Inline:
    """An executor that works in this process."""

    batch_seconds = 0.0
    death = ChildProcessError

    def has_gpu(self):
        return False

    def slots(self, gpu):
        return 0  # so the one spare batch is all that is ever sent

    def submit(self, batch, gpu):
        future = Future()
        future.set_result(perform(batch))
        return future


@pytest.fixture
def inline(monkeypatch):
    """Spares a test the seconds that a worker takes to start."""
    monkeypatch.setattr("synthflow.pipelines.study.processes", lambda _: nullcontext(Inline()))


@dataclass(frozen=True)
class Cluster:
    address: str
    workers: list[subprocess.Popen]
    """The first has a GPU, by its own word."""
    folder: Path
    """Holds the logs, and whatever the workers spill."""


@contextmanager
def dask_cluster(folder, workers=2, names=(), options=()):
    """A scheduler and workers on loopback. They spill all that Dask ever would."""
    from distributed import Client

    file = folder / "scheduler.json"
    variables = os.environ | {
        "PYTHONPATH": os.pathsep.join([str(ROOT), str(write_plugin(folder / "site"))]),
        "DASK_TEMPORARY_DIRECTORY": str(folder),
        "DASK_DISTRIBUTED__WORKER__MEMORY__TARGET": "1e-12",
        "DO_NOT_TRACK": "1",
    }
    shared = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
    with ExitStack() as running:
        log = running.enter_context((folder / "dask.log").open("w"))

        def start(role, *options):
            module = f"distributed.cli.dask_{role}"
            command = [sys.executable, "-m", module, f"--scheduler-file={file}", *shared, *options]
            process = subprocess.Popen(command, env=variables, stdout=log, stderr=log)
            running.enter_context(process)
            running.callback(process.kill)
            return process

        start("scheduler", "--port=0")
        resources = [["--resources=GPU=1"], []][:workers]
        resources = [[f"--name={name}"] for name in names] or resources
        started = [
            start("worker", "--no-nanny", "--nthreads=1", *options, *each) for each in resources
        ]
        with Client(scheduler_file=file, set_as_default=False, timeout=120) as client:
            client.wait_for_workers(workers, timeout=120)
        yield Cluster(json.loads(file.read_text())["address"], started, folder)


def files_holding(folder, content):
    return [path for path in folder.rglob("*") if path.is_file() and content in path.read_bytes()]
