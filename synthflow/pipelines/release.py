"""From a real table to a folder that may be published, under one charge."""

import logging
import uuid
from dataclasses import dataclass
from pathlib import Path

from synthflow.confidential import gate
from synthflow.confidential.gate import Data, Reading
from synthflow.confidential.oracle import Oracle
from synthflow.confidential.scoring import measure_scorecard
from synthflow.errors import InputError
from synthflow.ledger import book
from synthflow.ledger.book import Bill, Receipt
from synthflow.pipelines.fit import fitted_model, only_candidate
from synthflow.public import release as layout
from synthflow.public.arrays import Columns
from synthflow.public.datapackage import write_datapackage
from synthflow.public.folders import publish, staging
from synthflow.public.guarantee import Guarantee
from synthflow.public.job import Job, Recipe
from synthflow.public.models.model import Model, draw
from synthflow.public.release import Manifest, Release, point_latest_to, releases_in
from synthflow.public.schema import Schema
from synthflow.public.scorecard import Scorecard
from synthflow.public.signal import noise_warning
from synthflow.public.tables import to_arrow, write_table
from synthflow.report.pages import write_index, write_report

log = logging.getLogger(__name__)

SCORECARD_SHARE = 0.1


@dataclass(frozen=True)
class _Outcome:
    model: Model
    synthetic: Columns
    scorecard: Scorecard
    receipt: Receipt


def release_job(job: Job, unattended_key: str | None = None) -> Release:
    return release(job.data, Schema.load(job.schema_file), job, job.out, unattended_key)


def release(
    data: Data, schema: Schema, recipe: Recipe, out: Path, unattended_key: str | None = None
) -> Release:
    """`unattended_key` names a run that others can watch. Such a run always repairs invalid
    cells, and a second run under the same key returns the first one's release."""
    recipe.check_against(schema)
    candidate = only_candidate(recipe, schema)
    key = unattended_key or uuid.uuid4().hex
    if stored := _stored_release(out, key):
        return stored
    bill = Bill(schema, recipe.epsilon, recipe.delta, f"release {candidate.name}", key)
    book.ensure_affordable(bill)

    def work(oracle: Oracle, receipt: Receipt, epsilon: float) -> _Outcome:
        guarantee = Guarantee(epsilon=epsilon, delta=recipe.delta, charge_id=receipt.charge.id)
        scoring = oracle.portion(oracle.rho * SCORECARD_SHARE)
        model = fitted_model(candidate, oracle, guarantee)
        synthetic = draw(model.sampler, schema, model.rows, oracle.rng)
        return _Outcome(model, synthetic, measure_scorecard(scoring, synthetic), receipt)

    with staging(out) as staged:
        reading = Reading(data, recipe.on_invalid, unattended=unattended_key is not None)
        [outcome] = gate.admit(reading, bill, work)
        manifest = _write(outcome, staged)
        publish(staged, out / manifest.id)
    _update_listing(out)
    for warning in manifest.warnings:
        log.warning(warning)
    return Release.open(out / manifest.id)


def _stored_release(out: Path, key: str) -> Release | None:
    """The release that `key` has already paid for. Also proves that the ledger fits `out`."""
    earlier = releases_in(out)
    charge_ids = book.charge_ids()
    known = set(charge_ids.values())
    if unknown := [each.folder for each in earlier if each.manifest.charge_id not in known]:
        raise InputError(
            f"The ledger does not know the charge of {unknown[0]}. It was lost, or restored from "
            "an old backup, and would understate what these patients have paid.",
            "Restore the ledger, or point SYNTHFLOW_HOME at the one that made that release.",
        )
    if (out / layout.LATEST_LINK).is_dir() and not (out / layout.LATEST_LINK).is_symlink():
        raise InputError(f"{out / layout.LATEST_LINK} is a folder, not a link. Move it away.")
    stored = [each for each in earlier if each.manifest.charge_id == charge_ids.get(key)]
    if stored:
        _update_listing(out)  # the first run may have died before this step
    return stored[0] if stored else None


def _write(outcome: _Outcome, folder: Path) -> Manifest:
    model, charge = outcome.model, outcome.receipt.charge
    epsilon, delta = model.guarantee.epsilon, model.guarantee.delta
    manifest = Manifest(
        id=f"{charge.time:%Y%m%dT%H%M%SZ}-{charge.id[:8]}",
        created=charge.time,
        account=model.schema.name,
        charge_id=charge.id,
        epsilon=epsilon,
        delta=delta,
        unit=model.schema.unit,
        synthesizer=model.synthesizer,
        settings=model.settings,
        device=model.device,
        rows=model.rows,
        warnings=tuple(filter(None, [noise_warning(model.schema, model.rows, epsilon, delta)])),
    )
    table = to_arrow(model.schema, outcome.synthetic)
    write_table([table], folder / layout.CSV_FILE)
    write_table([table], folder / layout.PARQUET_FILE)
    model.write_into(folder / "model")
    write_datapackage(folder, model.schema, manifest)
    write_report(folder, manifest, outcome.receipt.balance, outcome.scorecard, outcome.synthetic)
    manifest.write_into(folder)
    return manifest


def _update_listing(out: Path) -> None:
    releases = releases_in(out)
    point_latest_to(releases[0])
    write_index(out, releases)
