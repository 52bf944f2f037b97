"""From a real table to a folder that may be published, under one charge."""

import uuid
from datetime import date
from functools import partial
from pathlib import Path

from synthflow.confidential.gate import Data, Reading
from synthflow.confidential.synthesizers.candidates import candidates
from synthflow.ledger import book
from synthflow.ledger.book import Bill
from synthflow.pipelines.admission import admit
from synthflow.pipelines.release import output
from synthflow.pipelines.release.continual import release_night, today
from synthflow.pipelines.release.files import write_release
from synthflow.pipelines.release.tier import make_tier
from synthflow.public.job import Job, Recipe
from synthflow.public.publishing import AT_ONCE, Publishing
from synthflow.public.release import Manifest, Release
from synthflow.public.schema import Schema


def release_job(
    job: Job, schema: Schema, unattended_key: str | None = None, due: date | None = None
) -> Release:
    """Others watch the output of a job with a schedule, so even a run by hand is unattended."""
    if job.schedule and not unattended_key:
        unattended_key = uuid.uuid4().hex
    if job.repeat == "continual":
        return release_night(job, schema, due or today(job), unattended_key)
    return release(job.data, schema, job, job.out, unattended_key, job.publish)


def release(
    data: Data,
    schema: Schema,
    recipe: Recipe,
    out: Path,
    unattended_key: str | None = None,
    publishing: Publishing = AT_ONCE,
) -> Release:
    """Make one tier for each of the recipe's ε.

    `unattended_key` names a run that others can watch. Such a run always repairs invalid cells,
    and a second run under the same key returns the first one's release.
    """
    recipe.check_against(schema)
    contenders = candidates(recipe, schema)
    purpose = f"release {', '.join(dict.fromkeys(each.name for each in contenders))}"
    bill = bill_for(schema, recipe, purpose, unattended_key or uuid.uuid4().hex)
    reading = Reading(data, recipe.on_invalid, unattended=unattended_key is not None)

    def write(folder: Path) -> Manifest:
        work = partial(make_tier, contenders, recipe.target)
        tiers, receipt = admit(reading, recipe.scheduler, bill, work)
        return write_release(folder, tiers, receipt)

    with output.claimed(out):
        if unattended_key and (stored := output.paid_by(unattended_key, out)):
            return stored
        book.ensure_affordable(bill)
        return output.deliver(out, publishing, write)


def bill_for(schema: Schema, recipe: Recipe, purpose: str = "", key: str = "") -> Bill:
    return Bill(schema, tuple(sorted(set(recipe.epsilon))), recipe.delta, purpose, key)
