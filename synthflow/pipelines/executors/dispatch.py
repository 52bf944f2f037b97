"""Keeping an executor's workers busy, without sending them more rows than they can use."""

import math
from collections import deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from typing import Generic, TypeVar

from synthflow.errors import RunError
from synthflow.pipelines.executors.executor import Batch, Done, Executor

Result = TypeVar("Result")

LOOK_EVERY_SECONDS = 5
"""For workers that have come or gone."""


@dataclass(frozen=True, eq=False, repr=False)
class Task(Generic[Result]):
    work: Callable[[], Result]
    kind: Hashable
    """Tasks of one kind take about as long, and want the same device."""
    gpu: bool


def dispatch(
    tasks: Sequence[Task[Result]], executor: Executor
) -> Iterator[tuple[Task[Result], Result | None]]:
    """Each task as it ends, with its result, or with None if it killed its worker."""
    # A queue for each device, so that tasks waiting for a GPU hold up no others.
    queues = {gpu: deque(task for task in tasks if task.gpu == gpu) for gpu in (True, False)}
    running: dict[Future[Done], list[Task[Result]]] = {}
    batch_sizes: dict[Hashable, int] = {}
    while running or any(queues.values()):
        for gpu, queue in queues.items():
            sent = sum(batch[0].gpu == gpu for batch in running.values())
            slots = executor.slots(gpu) if queue or sent else 0
            while queue and sent <= slots:  # one to spare, so that no worker waits for us
                batch = _take(queue, batch_sizes.get(queue[0].kind, 1))
                running[executor.submit(Batch.of([task.work for task in batch]), gpu)] = batch
                sent += 1
        for future in wait(running, LOOK_EVERY_SECONDS, FIRST_COMPLETED).done:
            batch = running.pop(future)
            if done := _outcome(future, executor):
                seconds_each = done.seconds / len(batch)
                batch_sizes[batch[0].kind] = math.ceil(executor.batch_seconds / seconds_each)
            yield from zip(batch, done.results if done else [None] * len(batch), strict=True)


def _take(queue: deque[Task[Result]], most: int) -> list[Task[Result]]:
    """The first task, and those of its kind that follow it."""
    batch = [queue.popleft()]
    while len(batch) < most and queue and queue[0].kind == batch[0].kind:
        batch.append(queue.popleft())
    return batch


def _outcome(future: Future[Done], executor: Executor) -> Done | None:
    try:
        return future.result()
    except executor.death:
        return None
    except Exception as error:
        cause = type(error).__name__
    raise RunError(
        f"The workers could not be reached, or could not load their work ({cause}). Each needs "
        "this version of synthflow. Run the study again, and it goes on where it stopped."
    )
