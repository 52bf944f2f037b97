"""A curator's say over a release. Either way, its charge stands."""

from pathlib import Path

from synthflow.errors import InputError
from synthflow.ledger import book
from synthflow.pipelines.release import output
from synthflow.pipelines.release.verification import verify
from synthflow.public.folders import move, writing_to
from synthflow.public.locks import locked
from synthflow.public.release import Release, State, releases_in


def approve(folder: Path) -> Release:
    """Publish a held release. `latest` moves to it unless a newer one is published."""
    out = _whole(folder).out
    with locked(out), writing_to(out):
        release = _whole(folder)
        if release.state != "held":
            raise InputError(f"{folder} is {release.state}. Only a held release can be approved.")
        verify(release.folder)
        book.decide(release.manifest.account, "approve", release.manifest.id)
        approved = _shelve(release, "published")
        output.show(out, releases_in(out))
    return approved


def withdraw(folder: Path) -> Release:
    """Take a release out of the index, and out of `latest`. Doing so again does no harm."""
    release = _whole(folder)
    out = release.out
    with locked(out), writing_to(out):
        # In this order `latest` never dangles, and a ledger that is away delays nothing.
        output.show(out, [each for each in releases_in(out) if each.folder != release.folder])
        withdrawn = _shelve(release, "withdrawn")
        book.decide(release.manifest.account, "withdraw", release.manifest.id)
    return withdrawn


def _whole(folder: Path) -> Release:
    release = Release.open(folder.resolve())
    if release.folder.name != release.manifest.id:
        raise InputError(
            f"{folder} is a tier or a renamed copy. Name the release's own folder, "
            f"{release.manifest.id}."
        )
    return release


def _shelve(release: Release, state: State) -> Release:
    destination = output.shelf(release.out, state) / release.manifest.id
    move(release.folder, destination)
    return Release(destination, release.manifest)
