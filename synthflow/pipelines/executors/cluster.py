"""The executor for several machines: a Dask cluster that is already running.

Rows travel as the arguments of tasks, which Dask keeps in memory. It spills only results to
disk, and no result holds a row.
"""

import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from distributed import Client, KilledWorker

from synthflow.errors import InputError, RunError
from synthflow.pipelines.executors.executor import Batch, Done, Executor, perform
from synthflow.public.addresses import safe_address

GPU = "GPU"
"""The resource by which a worker declares one, as in `dask worker --resources GPU=1`."""
SECONDS_TO_WAIT_FOR_A_WORKER = 60

_RESUME = "Mend the cluster and run the study again: it goes on where it stopped."


@contextmanager
def cluster(
    address: str,
    client_class: type[Client] = Client,
    task: Callable[[Batch], Done] = perform,
    batch_seconds: float = 0.0,
) -> Iterator[Executor]:
    """TLS certificates come from Dask's own configuration."""
    with connect(client_class, address) as client:
        yield _Cluster(client, task, batch_seconds)


@contextmanager
def named_workers(address: str, names: Sequence[str]) -> Iterator[dict[str, Executor]]:
    """For each name an executor on that one worker."""
    with connect(Client, address) as client:
        executors = {name: _Cluster(client, perform, 0, worker=name) for name in names}
        if absent := [name for name, each in executors.items() if not each.slots(gpu=False)]:
            raise InputError(
                f"scheduler: no worker is named {' or '.join(map(repr, absent))}. Start each "
                "site's with `dask worker --name SITE`."
            )
        yield dict(executors)


@dataclass
class _Cluster:
    client: Client
    task: Callable[[Batch], Done]
    batch_seconds: float
    death: type[Exception] = KilledWorker
    worker: str | None = None
    """The name of the only one to use."""

    def has_gpu(self) -> bool:
        return self._slots(gpu=True) > 0

    def slots(self, gpu: bool) -> int:
        if not (slots := self._slots(gpu)) and gpu:
            raise RunError("The last worker with a GPU has left. Start one, and run again.")
        return slots

    def submit(self, batch: Batch, gpu: bool) -> Future[Done]:
        resources, workers = {GPU: 1} if gpu else None, self.worker and [self.worker]
        executor = self.client.get_executor(pure=False, resources=resources, workers=workers)
        with warnings.catch_warnings():
            # Dask would rather have the rows scattered, but then it could spill them.
            warnings.filterwarnings("ignore", "Sending large graph")
            return executor.submit(self.task, batch)

    def _slots(self, gpu: bool) -> int:
        return sum(
            int(worker["resources"].get(GPU, 0) if gpu else worker["nthreads"])
            for worker in workers_of(self.client, _RESUME)
            if self.worker in (None, worker["name"])
        )


def workers_of(client: Client, cure: str) -> list[dict[str, Any]]:
    """What the scheduler says of each, once there is one, and rows may travel to all."""
    try:
        client.wait_for_workers(1, timeout=SECONDS_TO_WAIT_FOR_A_WORKER)
        scheduler = client.sync(client.scheduler.identity, n_workers=-1)
    except Exception:  # Dask has many ways to say that its scheduler is gone
        raise RunError(f"The Dask scheduler has no worker, or no longer answers. {cure}") from None
    # A scheduler that is reached on loopback may still listen, or have workers, beyond it.
    _refuse_unsafe(scheduler["address"], *scheduler["workers"])
    return list(scheduler["workers"].values())


def connect(client_class: type[Client], address: str) -> Client:
    try:
        return client_class(address, set_as_default=False)
    except (OSError, TypeError):  # the second is Dask's word for TLS without certificates
        certificates = ", and Dask's TLS settings" * address.startswith("tls:")
        raise InputError(
            f"scheduler: cannot connect to {address}. Check that it runs there{certificates}."
        ) from None


def _refuse_unsafe(*addresses: str) -> None:
    try:
        for address in addresses:
            safe_address(address)
    except ValueError as error:
        raise InputError(f"scheduler: {error}") from None
