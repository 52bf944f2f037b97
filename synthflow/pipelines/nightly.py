"""A job on a schedule: one release for each due time at most, for as long as the budget lasts."""

from dataclasses import dataclass
from datetime import datetime

from synthflow.confidential.synthesizers.candidates import candidates
from synthflow.errors import InputError
from synthflow.ledger import book
from synthflow.pipelines.release import bill_for, release_job
from synthflow.public.job import Job
from synthflow.public.release import Release
from synthflow.public.schema import Schema
from synthflow.public.text import counted, fold

LOW_ROOM = 7
FORECAST_RUNS = 10_000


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


@dataclass(frozen=True)
class Outlook:
    """How long a job's budget lasts, if nothing else is charged to its account."""

    job: Job
    account: str
    releases_left: int

    @classmethod
    def of(cls, job: Job) -> "Outlook":
        """It also finds what is wrong with the job, short of opening its table."""
        schema = Schema.load(job.schema_file)
        job.check_against(schema)
        candidates(job, schema)
        return cls(job, schema.name, book.room_for(bill_for(schema, job)))

    @property
    def is_low(self) -> bool:
        return self.releases_left <= LOW_ROOM

    @property
    def last_due(self) -> datetime | None:
        """The last release that can be paid for. None if there is none, or it is out of sight."""
        if self.job.calendar is None or not 0 < self.releases_left <= FORECAST_RUNS:
            return None
        return self.job.calendar.coming(book.now(), self.releases_left)[-1]

    def __str__(self) -> str:
        room = counted(self.releases_left, "more release")
        text = f"Account '{self.account}' can pay for {room} of job '{self.job.name}'."
        if last := self.last_due:
            return f"{text} The budget ends on {last:%Y-%m-%d}, with the release at {last:%H:%M}."
        return text
