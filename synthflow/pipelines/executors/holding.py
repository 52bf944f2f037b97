"""The workers of a Dask cluster as holders of a table's partitions.

Dask logs the arguments and the error of a task that fails. So work travels as bytes, results have
no repr, and a failure is a result like any other.
"""

import pickle
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from dask.sizeof import sizeof
from distributed import Client, Future

from synthflow.confidential.gate import scrubbed
from synthflow.confidential.partitions.workers import Workers
from synthflow.errors import InputError, SynthflowError
from synthflow.pipelines.executors.cluster import connect, workers_of
from synthflow.pipelines.executors.dispatch import LOOK_EVERY_SECONDS
from synthflow.pipelines.executors.executor import Batch


@contextmanager
def dask_workers(address: str) -> Iterator[Workers]:
    """They forget all rows at the end."""
    with connect(Client, address) as client:
        yield _DaskWorkers(client)


@dataclass(frozen=True, repr=False)
class _Outcome:
    value: Any = None
    problems: tuple[str, ...] = ()

    def __sizeof__(self) -> int:
        return sizeof(self.value)

    def opened(self) -> Any:
        if self.problems:
            raise InputError(*self.problems)
        return self.value


def _perform(batch: Batch, *inputs: _Outcome) -> _Outcome:
    def run() -> object:
        [work] = pickle.loads(batch.pickled)
        return work(*(each.opened() for each in inputs))

    try:
        return _Outcome(scrubbed(run))
    except SynthflowError as error:
        return _Outcome(problems=error.args)


@dataclass(frozen=True)
class _DaskWorkers(Workers):
    """Every failure is an InputError, which ends the run.

    A release would record a RunError and go on, but a worker's fate can hang on exact counts.
    """

    client: Client

    def count(self) -> int:
        return len(self._vetted())

    def submit(self, work: Callable[..., object], *inputs: Future) -> Future:
        with warnings.catch_warnings():
            # Dask would rather have it scattered, but could then not repeat a lost worker's work.
            warnings.filterwarnings("ignore", "Sending large graph")
            return self.client.submit(_perform, Batch.of([work]), *inputs, pure=False)

    def fetch(self, held: Sequence[Future]) -> list[Any]:
        try:
            while self._vetted() and (pending := [each for each in held if not each.done()]):
                with suppress(TimeoutError):
                    pending[-1].exception(LOOK_EVERY_SECONDS)
            outcomes = self.client.gather(held)
        except InputError:
            raise
        except Exception as error:
            raise InputError(
                f"scheduler: the workers could not do their work ({type(error).__name__}). Each "
                "needs this version of synthflow, and memory for its share of the table."
            ) from None
        return [each.opened() for each in outcomes]

    def _vetted(self) -> list[dict[str, Any]]:
        try:
            workers = workers_of(self.client, "Mend the cluster, and run again.")
        except SynthflowError as error:
            raise InputError(*error.args) from None
        if any(worker["memory_limit"] for worker in workers):
            raise InputError(
                "scheduler: a worker has a memory limit, near which it would write real rows to "
                "its disk. Start each with `--memory-limit 0`."
            )
        return workers
