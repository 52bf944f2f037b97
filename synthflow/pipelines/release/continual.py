"""A night of a job that repeats as `continual`: an ordinary release, under its horizon's charge."""

import uuid
from datetime import date
from functools import partial
from pathlib import Path
from zoneinfo import ZoneInfo

from synthflow.confidential.continual.horizon import Horizon
from synthflow.confidential.continual.nights import Tonight
from synthflow.confidential.continual.state import Terms
from synthflow.confidential.gate import Reading
from synthflow.confidential.synthesizers.candidates import Candidate, candidates
from synthflow.errors import InputError
from synthflow.ledger import book
from synthflow.pipelines.release import output
from synthflow.pipelines.release.files import write_tier
from synthflow.pipelines.release.tier import Tier
from synthflow.public.guarantee import Charge
from synthflow.public.job import Job
from synthflow.public.night import Night
from synthflow.public.release import Manifest, Release, every_release_in
from synthflow.public.schema import IdColumn, Schema
from synthflow.public.signal import noise_warning


def release_night(
    job: Job, schema: Schema, due: date, unattended_key: str | None = None
) -> Release:
    """Add the table's new rows, and release. A night that is closed returns the newest release."""
    terms, mosaic = checked(job, schema)
    reading = Reading(job.data, job.on_invalid, unattended=unattended_key is not None)
    with output.claimed(job.out), Horizon.locked(job, terms, mosaic) as horizon:
        night, charge = horizon.close(Tonight(reading, due), unattended_key or uuid.uuid4().hex)
        for release in every_release_in(job.out):
            if (release.manifest.night, release.manifest.charge_id) == (night, charge.id):
                return release
        return output.deliver(job.out, job.publish, partial(_write, horizon, night, charge))


def today(job: Job) -> date:
    return book.now().astimezone(ZoneInfo(job.timezone)).date()


def checked(job: Job, schema: Schema) -> tuple[Terms, Candidate]:
    """What the horizon is charged for, and what fits its models. Reports all faults at once."""
    assert job.horizon is not None, "a continual job is not parsed without it"
    assert job.row_id is not None, "nor without this"
    job.check_against(schema)
    mosaic, *others = candidates(job, schema)
    problems = []
    if others or mosaic.name != "mosaic":
        problems.append("synthesizers: `continual` takes mosaic alone, and no grid of settings.")
    if len(job.epsilon) > 1:
        problems.append("epsilon: `continual` takes one ε, for the whole horizon.")
    if not isinstance(schema.columns.get(job.row_id), IdColumn):
        problems.append(f"row_id: list '{job.row_id}' among the schema's columns, with `type: id`.")
    if job.publish.quality.prediction:
        problems.append("publish: a `continual` report has no prediction to gate on. Remove that.")
    if job.scheduler:
        problems.append("scheduler: `continual` runs on the machine that has its state. Remove it.")
    if schema.open_columns:
        problems.append(
            "`continual` finds no labels or bounds, since later rows may bring others. "
            f"Give the schema those of {', '.join(schema.open_columns)}."
        )
    if problems:
        raise InputError(*problems)
    return Terms(
        schema, job.epsilon[0], job.delta, job.horizon, job.row_id, job.out.resolve()
    ), mosaic


def _write(horizon: Horizon, night: Night, charge: Charge, folder: Path) -> Manifest:
    fit = horizon.refit()
    model, guarantee = fit.model, fit.model.guarantee
    noise = noise_warning(
        model.schema, model.rows, guarantee.epsilon, guarantee.delta, fit.inflation
    )
    tier = Tier(model, fit.synthetic, fit.scorecard, (), (noise,) if noise else (), fit.spending)
    [balance] = book.balances(model.schema.name)
    return write_tier(folder, tier, charge, balance, night)
