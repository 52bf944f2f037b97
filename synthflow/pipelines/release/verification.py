"""Whether a release or a trained model is as it was written, and was paid for."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from synthflow.errors import InputError, RunError
from synthflow.ledger import book, decisions
from synthflow.ledger.account import Account
from synthflow.ledger.database import is_at_hand, transaction
from synthflow.public.guarantee import Charge
from synthflow.public.predictors.trained import CARD_FILE, PUBLIC_FOLDER, ModelManifest
from synthflow.public.release import Provenance, Release, hashes_of


@dataclass(frozen=True)
class Verified:
    manifest: Provenance
    charge: Charge | None
    """None where no ledger at hand has the account."""


def verify(folder: Path) -> Verified:
    """Of a release or a trained model. Raises a RunError that lists every fault."""
    if models := [each for each in (folder, folder / PUBLIC_FOLDER) if (each / CARD_FILE).exists()]:
        return _verify_model(models[0])
    release = Release.open(folder.resolve())
    manifest = release.manifest
    account, withdrawals = _ledger_on(manifest)
    charge, faults = _checked(release.folder, manifest, account, _is_tier(release))
    if manifest.id in withdrawals or release.state == "withdrawn":
        faults.append("Its curator has withdrawn it.")
    _refuse(folder, faults)
    return Verified(manifest, charge)


def _verify_model(folder: Path) -> Verified:
    manifest = ModelManifest.read(folder)
    charge, faults = _checked(folder, manifest, _ledger_on(manifest)[0], is_tier=False)
    _refuse(folder, faults)
    return Verified(manifest, charge)


def _refuse(folder: Path, faults: list[str]) -> None:
    if faults:
        raise RunError(f"{folder} does not verify.", *faults)


def _checked(
    folder: Path, manifest: Provenance, account: Account | None, is_tier: bool
) -> tuple[Charge | None, list[str]]:
    faults = list(_file_faults(folder, manifest))
    if account is None:
        return None, faults
    charge = next((each for each, _ in account.history if each.id == manifest.charge_id), None)
    return charge, [*faults, *_charge_faults(manifest, account, charge, is_tier)]


def _file_faults(folder: Path, manifest: Provenance) -> Iterator[str]:
    try:
        listed, found = manifest.files, hashes_of(folder)
    except OSError as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from None
    for name in sorted(listed | found):
        if name not in found:
            yield f"{name} is missing."
        elif name not in listed:
            yield f"{name} is no part of the release."
        elif found[name] != listed[name]:
            yield f"{name} was changed."


def _ledger_on(manifest: Provenance) -> tuple[Account | None, list[str]]:
    """The account, and the releases that it records as withdrawn."""
    if not is_at_hand():
        return None, []
    with transaction() as connection:
        account = book.find(connection, manifest.account)
        decided = decisions.recorded(connection, account.name) if account else []
    return account, [each.subject for each in decided if each.action == "withdraw"]


def _charge_faults(
    manifest: Provenance, account: Account, charge: Charge | None, is_tier: bool
) -> Iterator[str]:
    if charge is None:
        yield f"Account '{account.name}' has no charge {manifest.charge_id}."
        return
    epsilon, delta = charge.epsilon, account.delta
    if isinstance(manifest, ModelManifest) and (earlier := manifest.synthetic_input):
        epsilon, delta = epsilon + earlier.epsilon, delta + earlier.delta  # by another charge
    fits = manifest.epsilon <= epsilon if is_tier else manifest.epsilon == epsilon
    if not fits or manifest.delta != delta:
        yield (
            f"It states ε = {manifest.epsilon:g}, δ = {manifest.delta:g}, but was charged "
            f"ε = {epsilon:g}, δ = {delta:g}."
        )


def _is_tier(release: Release) -> bool:
    return release.folder.name == f"epsilon-{release.manifest.epsilon:.15g}"
