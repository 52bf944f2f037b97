"""Writing files and folders so that each is whole or absent."""

import logging
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from synthflow.errors import InputError, RunError

log = logging.getLogger(__name__)

STAGE_PREFIX = ".partial-"


@contextmanager
def staging(parent: Path) -> Iterator[Path]:
    """A hidden folder in `parent` to write to and rename from. Entering proves `parent` writable.

    What is still in it at the end is removed, with any empty folders that were made for it.
    """
    stage = parent / f"{STAGE_PREFIX}{secrets.token_hex(6)}"
    with removed_if_empty(parent):
        try:
            stage.mkdir(parents=True)
        except OSError as error:
            raise unwritable(parent, error) from None
        try:
            with writing_to(parent):
                yield stage
        finally:
            shutil.rmtree(stage, ignore_errors=True)


def clear_staging(parent: Path) -> None:
    """Remove what killed writers left. The caller must know that none is at work."""
    for stage in parent.glob(f"{STAGE_PREFIX}*"):
        shutil.rmtree(stage, ignore_errors=True)


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = error.strerror or type(error).__name__
        raise RunError(f"Writing to {folder} failed: {cause}. Check the disk.") from None


@contextmanager
def removed_if_empty(folder: Path) -> Iterator[None]:
    """Remove the folder and its parents at the end, as far as they are new and hold nothing."""
    new = [each for each in (folder, *folder.parents) if not os.path.lexists(each)]
    try:
        yield
    finally:
        for each in new:
            with suppress(OSError):
                each.rmdir()


def publish(staged: Path, destination: Path) -> None:
    """Give a staged file or folder its name, once its bytes are on the disk."""
    for path in [*staged.rglob("*"), staged]:
        _sync(path)
    move(staged, destination)


def move(source: Path, destination: Path) -> None:
    """Rename in one step that a power cut does not undo."""
    source.replace(destination)
    _sync(destination.parent)


@contextmanager
def new_file(destination: Path, mode: int = 0o666) -> Iterator[Path]:
    """A path to write to, which replaces `destination` if all goes well."""
    if exists(destination) and destination.is_dir():
        raise InputError(f"{destination} is a folder. Name a file.")
    with staging(destination.parent) as stage:
        staged = stage / destination.name
        staged.touch(mode)
        yield staged
        publish(staged, destination)


@contextmanager
def new_folder(destination: Path) -> Iterator[Path]:
    """A folder to write to, which becomes `destination`. It replaces nothing that was paid for."""
    destination = destination.resolve()
    if exists(destination) and not _is_empty_folder(destination):
        raise InputError(f"{destination} already exists. Name a new folder, or remove that one.")
    with staging(destination.parent) as stage:
        yield stage
        try:
            publish(stage, destination)
        except OSError:
            beside = destination.with_name(f"{destination.name}-{secrets.token_hex(3)}")
            publish(stage, beside)
            log.warning("%s was taken meanwhile, so the output is in %s.", destination, beside)


def exists(path: Path) -> bool:
    """A name that cannot even be looked up is refused here, before any work is paid for."""
    try:
        path.stat()
    except FileNotFoundError:
        return False
    except OSError as error:
        raise unwritable(path, error) from None
    return True


def _is_empty_folder(path: Path) -> bool:
    try:
        return not any(path.iterdir())
    except OSError:
        return False


def unwritable(path: Path, error: OSError) -> InputError:
    cure = "Choose a folder that you may write to."
    return InputError(f"Cannot write to {path}: {error.strerror}. {cure}")


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
