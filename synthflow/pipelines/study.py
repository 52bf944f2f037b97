"""From a grid to a confidential folder of results. It charges nothing, and keeps only scores."""

from __future__ import annotations

import logging
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from pathlib import Path

from synthflow.confidential.evaluation.real import own_holdout
from synthflow.confidential.gate import Data, Reading
from synthflow.confidential.study.cells import run_cell
from synthflow.confidential.study.grid import Planned, lay_out
from synthflow.errors import InputError, RunError
from synthflow.pipelines.executors.dispatch import Task, dispatch
from synthflow.pipelines.executors.executor import Executor
from synthflow.pipelines.executors.processes import processes
from synthflow.progress import console, progress
from synthflow.public.job import Job, StudyRecipe
from synthflow.public.schema import Schema, SchemaSource
from synthflow.public.studies.folder import RESULTS_FILE, Study, check_place
from synthflow.public.studies.results import tabulate
from synthflow.public.studies.runs import Listed, Run
from synthflow.public.text import counted
from synthflow.public.train_job import TrainJob
from synthflow.report.studies import study_report

log = logging.getLogger(__name__)

WORKER_DIED = "The worker died while it ran this cell. It may have run out of memory."

Connect = Callable[[str], AbstractContextManager[Executor]]
"""From a scheduler's address to an executor."""


def _plain_dask(address: str) -> AbstractContextManager[Executor]:
    from synthflow.pipelines.executors.cluster import cluster

    return cluster(address)


def study_unattended(job: Job, connect: Connect, key: str) -> Study:
    """A run that others can watch. Such a job may make releases too, which keep its `out`.

    It resumes only a run with the same `key`. Skipping an earlier one's cells would show that the
    table has not changed.
    """
    reading = Reading(job.data, "repair", unattended=True)
    schema = Schema.load(job.schema_file)
    return study(reading, job.holdout, schema, job, job.study_out, connect, key)


def of_learners(
    job: TrainJob,
    data: Data | None,
    schema: SchemaSource | None,
    holdout: Data | None,
    beside: bool,
) -> tuple[Reading, Data | None, Schema, StudyRecipe, Path]:
    """What `study` takes, for a training job. Its study goes `beside` the folder of its model."""
    from synthflow.pipelines.train.order import reading_of

    if job.sites or job.student_rows:
        raise InputError("A study takes neither `sites` nor `student_rows`. Remove them.")
    reading = reading_of(job, data)
    holdout = (job.holdout or own_holdout(reading)) if holdout is None else holdout
    out = job.out.with_name(f"{job.out.name}-study") if beside else job.out
    recipe = job.model_copy(update={"target": job.predicted})
    return reading, holdout, job.load_schema(schema), recipe, out


def study(
    reading: Reading,
    holdout: Data | None,
    schema: Schema,
    recipe: StudyRecipe,
    out: Path,
    connect: Connect = _plain_dask,
    key: str = "",
) -> Study:
    """Run the cells that `out` has no result for, and write the results of all."""
    check_place(out)
    grid = lay_out(reading, holdout, schema, recipe, key)
    with connect(recipe.scheduler) if recipe.scheduler else processes(recipe.workers) as executor:
        on_gpu = _uses_gpu(grid, recipe, executor)
        folder = Study.claim(out)
        runs = _run_grid(grid, folder, executor, on_gpu)
    results = tabulate(runs)
    folder.write(results, study_report(schema, recipe, results))
    failed = sum(bool(run.error) for run in runs)
    where = f"{out / RESULTS_FILE} says why."
    if failed == len(runs) and not reading.unattended:
        raise RunError(f"Every run failed. {where}")
    if failed and not reading.unattended:
        log.warning("%s of %d failed. %s", counted(failed, "run"), len(runs), where)
    return folder


def dry_run(
    reading: Reading, holdout: Data | None, schema: Schema, recipe: StudyRecipe, out: Path
) -> list[Listed]:
    """Check the job and the table as a study would, and list the cells. It writes nothing."""
    check_place(out)
    grid = lay_out(reading, holdout, schema, recipe)
    return [Listed(each.cell, Study(out).stored_run(each.fingerprint) is not None) for each in grid]


def _uses_gpu(grid: Sequence[Planned], recipe: StudyRecipe, executor: Executor) -> bool:
    wanted = any(planned.wants_gpu for planned in grid)
    if wanted and not executor.has_gpu() and recipe.device == "cuda":
        raise InputError(
            "device: no worker has a CUDA GPU. Use `cpu` or `auto`, or start a Dask worker that "
            "has one with `--resources GPU=1`."
        )
    return wanted and executor.has_gpu()


def _run_grid(
    grid: Sequence[Planned], folder: Study, executor: Executor, on_gpu: bool
) -> list[Run]:
    """A failed run is not stored, so the next study tries it again."""
    runs = {each.fingerprint: folder.stored_run(each.fingerprint) for each in grid}
    tasks = {_task(each, on_gpu): each for each in grid if runs[each.fingerprint] is None}
    if kept := len(grid) - len(tasks):
        console.print(f"Kept {counted(kept, 'finished cell')} of {len(grid):,}.")
    with progress("Running cells", len(tasks)) as advance:
        for task, result in dispatch(list(tasks), executor):
            planned = tasks[task]
            run = runs[planned.fingerprint] = result or Run(cell=planned.cell, error=WORKER_DIED)
            if not run.error:
                folder.store_run(planned.fingerprint, run)
            advance(1)
    return list(filter(None, runs.values()))


def _task(planned: Planned, on_gpu: bool) -> Task[Run]:
    cell, gpu = planned.cell, on_gpu and planned.wants_gpu
    trial = replace(planned.trial, device="cuda" if gpu else "cpu")
    return Task(partial(run_cell, trial), (cell.synthesizer, cell.params_text, cell.size), gpu)
