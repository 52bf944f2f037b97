"""The time and the memory that a piece of work takes."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import psutil

LOOK_EVERY_SECONDS = 0.05


@dataclass
class Usage:
    seconds: float = 0.0
    peak_mb: float = 0.0
    """The most resident memory seen in this process and those that it started."""


@contextmanager
def measured() -> Iterator[Usage]:
    """Memory is sampled, since the system's own peak would include the worker's earlier cells."""
    usage, done = Usage(), threading.Event()

    def look() -> None:
        usage.peak_mb = max(usage.peak_mb, round(_resident_bytes() / 2**20))

    def watch() -> None:
        while not done.wait(LOOK_EVERY_SECONDS):
            look()

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    start = time.perf_counter()
    try:
        yield usage
    finally:
        usage.seconds = round(time.perf_counter() - start, 3)
        done.set()
        watcher.join()
        look()


def _resident_bytes() -> int:
    own, total = psutil.Process(), 0
    for process in (own, *own.children(recursive=True)):
        with suppress(psutil.Error):  # it may have ended meanwhile
            total += process.memory_info().rss
    return total
