"""A job's output folder: its releases, its index and its `latest` link."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from synthflow.errors import InputError
from synthflow.ledger import book
from synthflow.public.folders import clear_staging, publish, staging
from synthflow.public.locks import locked
from synthflow.public.publishing import Publishing
from synthflow.public.release import (
    LATEST_LINK,
    SHELVES,
    Manifest,
    Release,
    State,
    every_release_in,
    point_latest_to,
    releases_in,
)
from synthflow.public.studies.folder import holds_study
from synthflow.report.index import INDEX_FILES, write_index

log = logging.getLogger(__name__)


@contextmanager
def claimed(out: Path) -> Iterator[None]:
    """Have `out` to oneself, once it is found fit and rid of what a killed run left."""
    with locked(out):
        _refuse_unfit(out)
        clear_staging(out)
        if releases := releases_in(out):
            show(out, releases)
        yield


def deliver(out: Path, publishing: Publishing, write: Callable[[Path], Manifest]) -> Release:
    """Have `write` fill a folder, which one rename then publishes or holds. Needs `claimed`."""
    with staging(out) as staged:
        manifest = write(staged)
        reasons = objections(Release(staged, manifest), publishing)
        folder = shelf(out, "held" if reasons else "published") / manifest.id
        publish(staged, folder)
    if not reasons:
        show(out, releases_in(out))
    for warning in (*manifest.warnings, *reasons):
        log.warning(warning)
    return Release.open(folder)


def objections(release: Release, publishing: Publishing) -> list[str]:
    return publishing.objections(tier.uses for tier in release.tiers)


def shelf(out: Path, state: State) -> Path:
    """The folder for releases in this state. Only its owner can read one that is not public."""
    folder = out / SHELVES[state]
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def show(out: Path, releases: list[Release]) -> None:
    """Make `latest` and the index show these releases, which come newest first."""
    if releases:
        point_latest_to(releases[0])
        write_index(out, releases)
    else:
        for name in (LATEST_LINK, *INDEX_FILES):
            (out / name).unlink(missing_ok=True)


def paid_by(key: str, out: Path) -> Release | None:
    """The release that was made under this key's charge."""
    charge_id = book.charge_ids().get(key)
    paid = (each for each in every_release_in(out) if each.manifest.charge_id == charge_id)
    return next(paid, None)


def _refuse_unfit(out: Path) -> None:
    """Stop, before the charge, if a new release does not belong in `out`."""
    if holds_study(out):
        raise InputError(
            f"{out} holds a study, which is confidential, and a release's folder is published "
            "whole. Choose another folder."
        )
    releases = every_release_in(out)
    known = set(book.charge_ids().values()) if releases else set()
    for earlier in releases:
        if earlier.manifest.charge_id not in known:
            raise InputError(
                f"The ledger does not know the charge of {earlier.folder}. It was lost, or "
                "restored from an old backup, and would understate what these patients have paid.",
                "Restore the ledger, or point SYNTHFLOW_HOME at the one that made that release.",
            )
    for path in (out / name for name in (LATEST_LINK, *INDEX_FILES)):
        if path.is_dir() and not path.is_symlink():
            raise InputError(f"{path} is a folder, but a release needs the name. Move it away.")
