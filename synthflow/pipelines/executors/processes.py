"""The default executor: processes on this machine.

They are not `multiprocessing`'s, whose pool runs the caller's script again in each process, and
fails every task when one process dies.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from queue import LifoQueue

from synthflow.confidential.synthesizers.candidates import has_gpu
from synthflow.pipelines.executors.executor import Batch, Done, Executor

SECONDS_TO_LEAVE = 5
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


class WorkerDiedError(Exception):
    pass


@contextmanager
def processes(workers: int | None) -> Iterator[Executor]:
    executor = _Processes(workers or _cores())
    try:
        yield executor
    finally:
        executor.close()


class _Processes:
    batch_seconds = 0.0
    death: type[Exception] = WorkerDiedError
    has_gpu = staticmethod(has_gpu)

    def __init__(self, count: int) -> None:
        self._workers = [_Worker() for _ in range(count)]
        self._threads = ThreadPoolExecutor(count)
        self._idle: LifoQueue[_Worker] = LifoQueue()
        for worker in self._workers:
            self._idle.put(worker)

    def slots(self, gpu: bool) -> int:
        return len(self._workers)

    def submit(self, batch: Batch, gpu: bool) -> Future[Done]:
        return self._threads.submit(self._perform, batch)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in self._workers:
            worker.stop()
        self._threads.shutdown()

    def _perform(self, batch: Batch) -> Done:
        worker = self._idle.get()
        try:
            return worker.perform(batch)
        finally:
            self._idle.put(worker)


class _Worker:
    """A process that starts when it is first needed, and again after it has died."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def perform(self, batch: Batch) -> Done:
        process = self._process = self._process or _start()
        assert process.stdin
        assert process.stdout
        try:
            pickle.dump(batch, process.stdin)
            process.stdin.flush()
            return pickle.load(process.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            self.stop()
            raise WorkerDiedError from None

    def stop(self) -> None:
        process, self._process = self._process, None
        if process is None:
            return
        with suppress(BrokenPipeError), process:  # which closes its pipes
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(SECONDS_TO_LEAVE)
            process.kill()


def _start() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", f"{__package__}.worker"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | ONE_THREAD | {"PYTHONPATH": os.pathsep.join(sys.path)},
        process_group=0,  # Ctrl-C goes to the study alone, which then stops its workers
    )


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
