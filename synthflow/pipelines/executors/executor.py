"""What every executor takes and offers. Schedulers and workers import this, so it stays light."""

import pickle
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, Protocol, Self


@dataclass(frozen=True, repr=False)
class Batch:
    """Work that holds real rows. As bytes without a repr, no scheduler can read or log it."""

    pickled: bytes

    @classmethod
    def of(cls, works: Sequence[Callable[[], object]]) -> Self:
        return cls(pickle.dumps(works, pickle.HIGHEST_PROTOCOL))


@dataclass(frozen=True, repr=False)
class Done:
    results: list[Any]
    seconds: float


def perform(batch: Batch) -> Done:
    works = pickle.loads(batch.pickled)
    start = time.perf_counter()
    return Done([work() for work in works], time.perf_counter() - start)


class Executor(Protocol):
    batch_seconds: float
    """How long a batch should last for the cost of sending it not to matter."""
    death: type[Exception]
    """What a future raises when its batch took the worker down with it."""

    def has_gpu(self) -> bool: ...

    def slots(self, gpu: bool) -> int:
        """How many batches can run at once, as of now."""

    def submit(self, batch: Batch, gpu: bool) -> Future[Done]: ...
