"""From a real table to a folder that may be published, under one charge."""

import logging
import uuid
from functools import partial
from pathlib import Path

from synthflow.confidential import gate
from synthflow.confidential.gate import Data, Reading
from synthflow.confidential.synthesizers.candidates import candidates
from synthflow.ledger import book
from synthflow.ledger.book import Bill
from synthflow.pipelines.release import output
from synthflow.pipelines.release.files import write_release
from synthflow.pipelines.release.tier import make_tier
from synthflow.public.folders import publish, staging
from synthflow.public.job import Job, Recipe
from synthflow.public.release import Release
from synthflow.public.schema import Schema

log = logging.getLogger(__name__)


def release_job(job: Job, unattended_key: str | None = None) -> Release:
    return release(job.data, Schema.load(job.schema_file), job, job.out, unattended_key)


def release(
    data: Data, schema: Schema, recipe: Recipe, out: Path, unattended_key: str | None = None
) -> Release:
    """Make one tier for each of the recipe's ε.

    `unattended_key` names a run that others can watch. Such a run always repairs invalid cells,
    and a second run under the same key returns the first one's release.
    """
    recipe.check_against(schema)
    contenders = candidates(recipe, schema)
    output.refuse_unfit(out)
    if unattended_key and (stored := output.paid_by(unattended_key, out)):
        output.update_listing(out)  # the first run may have died before this step
        return stored
    bill = Bill(
        schema=schema,
        epsilons=tuple(sorted(set(recipe.epsilon))),
        delta=recipe.delta,
        purpose=f"release {', '.join(dict.fromkeys(each.name for each in contenders))}",
        key=unattended_key or uuid.uuid4().hex,
    )
    book.ensure_affordable(bill)

    with staging(out) as staged:
        reading = Reading(data, recipe.on_invalid, unattended=unattended_key is not None)
        tiers, receipt = gate.admit(reading, bill, partial(make_tier, contenders, recipe.target))
        manifest = write_release(staged, tiers, receipt)
        publish(staged, out / manifest.id)
    output.update_listing(out)
    for warning in manifest.warnings:
        log.warning(warning)
    return Release.open(out / manifest.id)
