"""A job's output folder: its earlier releases, its index and its `latest` link."""

from pathlib import Path

from synthflow.errors import InputError
from synthflow.ledger import book
from synthflow.public.folders import exists
from synthflow.public.release import LATEST_LINK, Release, point_latest_to, releases_in
from synthflow.public.studies.folder import holds_study
from synthflow.report.index import INDEX_FILES, write_index


def refuse_unfit(out: Path) -> None:
    """Stop, before the charge, if a new release does not belong in `out`."""
    if not exists(out):
        return
    if holds_study(out):
        raise InputError(
            f"{out} holds a study, which is confidential, and a release's folder is published "
            "whole. Choose another folder."
        )
    known = set(book.charge_ids().values())
    for earlier in releases_in(out):
        if earlier.manifest.charge_id not in known:
            raise InputError(
                f"The ledger does not know the charge of {earlier.folder}. It was lost, or "
                "restored from an old backup, and would understate what these patients have paid.",
                "Restore the ledger, or point SYNTHFLOW_HOME at the one that made that release.",
            )
    for path in (out / name for name in (LATEST_LINK, *INDEX_FILES)):
        if path.is_dir() and not path.is_symlink():
            raise InputError(f"{path} is a folder, but a release needs the name. Move it away.")


def paid_by(key: str, out: Path) -> Release | None:
    """The release that was made under this key's charge."""
    charge_id = book.charge_ids().get(key)
    return next((each for each in releases_in(out) if each.manifest.charge_id == charge_id), None)


def update_listing(out: Path) -> None:
    releases = releases_in(out)
    point_latest_to(releases[0])
    write_index(out, releases)
