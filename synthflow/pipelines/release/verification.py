"""Whether a release is as it was written, and was paid for."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from synthflow.errors import InputError, RunError
from synthflow.ledger import book, decisions
from synthflow.ledger.account import Account
from synthflow.ledger.database import is_at_hand, transaction
from synthflow.public.guarantee import Charge
from synthflow.public.release import Manifest, Release, hashes_of


@dataclass(frozen=True)
class Verified:
    release: Release
    charge: Charge | None
    """None where no ledger at hand has the release's account."""


def verify(folder: Path) -> Verified:
    """Raises a RunError that lists every fault."""
    release = Release.open(folder.resolve())
    manifest = release.manifest
    faults, charge = list(_file_faults(release)), None
    account, withdrawn = _ledger_on(manifest)
    if account:
        charge = next((each for each, _ in account.history if each.id == manifest.charge_id), None)
        faults += _charge_faults(manifest, account, charge, _is_tier(release))
    if withdrawn or release.state == "withdrawn":
        faults.append("Its curator has withdrawn it.")
    if faults:
        raise RunError(f"{folder} does not verify.", *faults)
    return Verified(release, charge)


def _file_faults(release: Release) -> Iterator[str]:
    try:
        listed, found = release.manifest.files, hashes_of(release.folder)
    except OSError as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from None
    for name in sorted(listed | found):
        if name not in found:
            yield f"{name} is missing."
        elif name not in listed:
            yield f"{name} is no part of the release."
        elif found[name] != listed[name]:
            yield f"{name} was changed."


def _ledger_on(manifest: Manifest) -> tuple[Account | None, bool]:
    """The release's account, and whether it records a withdrawal."""
    if not is_at_hand():
        return None, False
    with transaction() as connection:
        account = book.find(connection, manifest.account)
        decided = decisions.recorded(connection, account.name) if account else []
    return account, ("withdraw", manifest.id) in [(each.action, each.subject) for each in decided]


def _charge_faults(
    manifest: Manifest, account: Account, charge: Charge | None, is_tier: bool
) -> Iterator[str]:
    if charge is None:
        yield f"Account '{account.name}' has no charge {manifest.charge_id}."
        return
    fits = manifest.epsilon <= charge.epsilon if is_tier else manifest.epsilon == charge.epsilon
    if not fits or manifest.delta != account.delta:
        yield (
            f"It states ε = {manifest.epsilon:g}, δ = {manifest.delta:g}, but was charged "
            f"ε = {charge.epsilon:g}, δ = {account.delta:g}."
        )


def _is_tier(release: Release) -> bool:
    return release.folder.name == f"epsilon-{release.manifest.epsilon:.15g}"
