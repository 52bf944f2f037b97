"""One writer at a time in a folder. The system lifts the lock of a process that dies."""

import fcntl
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from synthflow.public.folders import removed_if_empty, unwritable

log = logging.getLogger(__name__)

LOCK_FILE = ".lock"


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Wait until nobody else holds the folder, and make it if need be."""
    path = folder / LOCK_FILE
    with removed_if_empty(folder):
        try:
            held = _acquire(path)
        except OSError as error:
            raise unwritable(folder, error) from None
        with held:
            try:
                yield
            finally:
                with suppress(OSError):
                    path.unlink()


def _acquire(path: Path) -> BinaryIO:
    """A holder removes the file as it leaves, so a lock on a file that is gone is void."""
    while True:
        path.parent.mkdir(parents=True, exist_ok=True)
        file = path.open("ab")
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            log.warning("Waiting for another run to finish in %s.", path.parent)
            fcntl.flock(file, fcntl.LOCK_EX)
        with suppress(FileNotFoundError):
            if os.path.samestat(os.fstat(file.fileno()), path.stat()):
                return file
        file.close()
