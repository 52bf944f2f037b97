"""A job on a schedule: one release for each due time at most."""

from datetime import datetime

from synthflow.errors import InputError
from synthflow.ledger import book
from synthflow.pipelines.release import release_job
from synthflow.public.job import Job
from synthflow.public.release import Release
from synthflow.public.schema import Schema
from synthflow.public.text import fold


def release_due(job: Job, scheduled: datetime) -> Release | None:
    """The release for a run scheduled at this instant. None if a later one has come due since."""
    if job.calendar is None:
        raise InputError(
            f"Job '{job.name}' was started by a schedule, but has none. Add its `schedule` to the "
            "job file, so that late and repeated runs can be told from new ones."
        )
    due = job.calendar.last_due(scheduled)
    if job.calendar.last_due(book.now()) > due:
        return None
    schema = Schema.load(job.schema_file)
    key = f"{fold(schema.name)}/{job.name}@{due:%Y-%m-%dT%H:%M}"
    return release_job(job, schema, key, due.date())
