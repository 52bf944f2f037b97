"""A training job, checked as far as it can be without a row."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from synthflow.confidential.gate import Data, Reading
from synthflow.confidential.learners.registry import Assignment, find
from synthflow.confidential.learners.task import LearnerSettings, Task
from synthflow.confidential.student_rows import StudentRows
from synthflow.confidential.synthesizers.candidates import expand, has_gpu, refuse_missing_gpu
from synthflow.errors import InputError
from synthflow.ledger.book import Bill
from synthflow.public.schema import SchemaSource
from synthflow.public.train_job import TrainJob


@dataclass(frozen=True, repr=False)
class Order:
    job: TrainJob
    reading: Reading
    assignment: Assignment
    bill: Bill
    student_rows: StudentRows | None

    @classmethod
    def of(
        cls, job: TrainJob, data: Data | None, source: SchemaSource | None, key: str, watched: bool
    ) -> Self:
        schema = job.load_schema(source)
        (name, settings), *others = expand(job.learner, _parsed)
        if others or len(job.epsilon) > 1:
            raise InputError(
                "train takes one learner, one ε and one value for each setting. To compare "
                "several, give this job to `synthflow study`."
            )
        _refuse_keys_of_other_learners(job, name)
        reading = reading_of(job, data, watched)
        _refuse_one_file_at_two_sites(job)
        task = Task(schema, job.predicted, _device(job), job.image_format)
        real = [Path(each) for each in (reading.data, job.holdout) if isinstance(each, Path | str)]
        student_rows = StudentRows.read(job.student_rows, task, real) if job.student_rows else None
        task = replace(task, student_rows=student_rows.under if student_rows else None)
        return cls(
            job,
            reading,
            Assignment.checked(name, settings, task),
            Bill(schema, job.epsilon, job.delta, f"train {name}", key),
            student_rows,
        )


def reading_of(job: TrainJob, data: Data | None, watched: bool = False) -> Reading:
    """Where the job lists sites, it is the first one's."""
    sources = (data, job.data, job.images, *job.sites.values())
    if (source := next((each for each in sources if each is not None), None)) is None:
        raise InputError("data: missing; name a table. Or name `images`, or list `sites`.")
    return Reading(source, "repair" if watched else job.on_invalid, watched, job.image_format)


def _parsed(name: str, settings: dict[str, Any]) -> tuple[str, LearnerSettings]:
    return name, find(name).settings.parse(settings, name)


def _refuse_keys_of_other_learners(job: TrainJob, name: str) -> None:
    if job.sites and name != "federated":
        raise InputError(f"sites: {name} needs the rows in one place. Use `learner: federated`.")
    if job.student_rows and name != "pate":
        raise InputError(f"student_rows: {name} has no student. Remove it, or use `learner: pate`.")


def _refuse_one_file_at_two_sites(job: TrainJob) -> None:
    if len(set(job.sites.values())) < len(job.sites) and not job.scheduler:
        raise InputError("sites: two have the same file. Give each its own.")


def _device(job: TrainJob) -> str:
    """A linear model on a table is done before CUDA has started."""
    if not job.scheduler:
        refuse_missing_gpu(job.device)
    gains = job.device == "auto" and job.unit and not job.sites and has_gpu()
    return "cuda" if job.device == "cuda" or gains else "cpu"
