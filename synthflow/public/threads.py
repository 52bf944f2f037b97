"""Work on several threads. NumPy and Arrow do theirs outside the interpreter lock."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from itertools import chain, islice
from typing import TypeVar

import pyarrow as pa
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

_libraries = cache(ThreadpoolController)


def unthreaded_products() -> AbstractContextManager[object]:
    """Keeps matrix products on the calling thread."""
    return _libraries().limit(limits=1, user_api="blas")


def on_threads(
    work: Callable[[Item], Result], items: Iterable[Item], most: int | None = None
) -> Iterator[Result]:
    """As `map`. It takes only one item more than it has threads, so memory stays flat."""
    items = iter(items)
    first = list(islice(items, 2))
    if len(first) < 2:  # a small table is done before threads are set up
        yield from map(work, first)
        return
    count = min(pa.cpu_count(), most or pa.cpu_count())
    begun: deque[Future[Result]] = deque()
    # The threads of a matrix product would only be in the way of these.
    with unthreaded_products(), ThreadPoolExecutor(count) as threads:
        for item in chain((first.pop(0) for _ in range(2)), items):  # popped, to be freed
            begun.append(threads.submit(work, item))
            if len(begun) > count:
                yield begun.popleft().result()
        while begun:
            yield begun.popleft().result()
