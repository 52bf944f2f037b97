"""How long a job's budget lasts, if nothing else is charged to its account."""

from dataclasses import dataclass
from datetime import date

from synthflow.confidential.synthesizers.candidates import candidates
from synthflow.ledger import book, seals
from synthflow.pipelines.release import bill_for, continual
from synthflow.public.job import Job
from synthflow.public.release import every_release_in
from synthflow.public.schema import Schema
from synthflow.public.text import counted

LOW = 7
FORECAST_RUNS = 10_000


@dataclass(frozen=True)
class Outlook:
    left: int
    """Releases, or the nights of a horizon."""
    text: str

    @property
    def is_low(self) -> bool:
        return self.left <= LOW


def outlook_for(job: Job) -> Outlook:
    """It also finds what is wrong with the job, short of opening its table."""
    schema = Schema.load(job.schema_file)
    return _of_horizon(job, schema) if job.repeat == "continual" else _of_refits(job, schema)


def _of_refits(job: Job, schema: Schema) -> Outlook:
    job.check_against(schema)
    candidates(job, schema)
    left = book.room_for(bill_for(schema, job))
    text = f"Account '{schema.name}' can pay for {counted(left, 'more release')} of '{job.name}'."
    if job.calendar and 0 < left <= FORECAST_RUNS:
        last = job.calendar.coming(book.now(), left)[-1]
        text += f" The budget ends on {last:%Y-%m-%d}, with the release at {last:%H:%M}."
    return Outlook(left, text)


def _of_horizon(job: Job, schema: Schema) -> Outlook:
    terms, _ = continual.checked(job, schema)
    horizon = f"The horizon of '{job.name}'"
    if not seals.has_any(schema.name, job.name):
        if not book.room_for(bill_for(schema, job)):
            return Outlook(0, f"{horizon} cannot begin: account '{schema.name}' cannot pay for it.")
        return Outlook(
            terms.horizon, f"{horizon} has yet to begin: {counted(terms.horizon, 'night')}."
        )
    if last := _last_night(job):
        return Outlook((last - continual.today(job)).days, f"{horizon} ends on {last}.")
    return Outlook(terms.horizon, f"{horizon} has begun, but {job.out} holds no release of it.")


def _last_night(job: Job) -> date | None:
    nights = filter(None, (release.manifest.night for release in every_release_in(job.out)))
    newest = max(nights, key=lambda night: night.closed, default=None)
    return newest.last if newest else None
