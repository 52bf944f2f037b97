"""A process for each site: on this machine, or a Dask worker that bears the site's name."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import wait
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from synthflow.confidential.federation.links import Line, joined
from synthflow.errors import RunError
from synthflow.pipelines.executors.executor import Batch, Executor
from synthflow.pipelines.executors.processes import processes

SECONDS_BETWEEN_CHECKS = 5


@contextmanager
def site_lines(names: Sequence[str], scheduler: str | None) -> Iterator[list[Line]]:
    with ExitStack() as stack:
        if scheduler:
            from synthflow.pipelines.executors.cluster import named_workers

            executors = stack.enter_context(named_workers(scheduler, names))
        else:
            executors = {name: stack.enter_context(processes(1)) for name in names}
        yield stack.enter_context(
            joined({name: partial(_start, executors[name]) for name in names})
        )


def _start(executor: Executor, work: Callable[[], Any]) -> Callable[[], Any]:
    future = executor.submit(Batch.of([work]), gpu=False)

    def result() -> Any:
        # Dask would wait for good for a worker that has left.
        while not future.done() and executor.slots(gpu=False):
            wait([future], SECONDS_BETWEEN_CHECKS)
        if not future.done() or future.exception():
            return RunError("Its process ended, or failed. If a charge was made, it stands.")
        return future.result().results[0]

    return result
