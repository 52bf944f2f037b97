"""Jobs as Prefect deployments, served by this process."""

import os
import subprocess
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import httpx
import prefect
from prefect import settings
from prefect.deployments.runner import RunnerDeployment
from prefect.schedules import Cron, Schedule
from prefect.types.entrypoint import EntrypointType

from synthflow.errors import InputError, RunError
from synthflow.flows.release import release_flow
from synthflow.flows.server import prefect_server, write_access_file
from synthflow.flows.study import study_flow
from synthflow.flows.train import train_flow
from synthflow.pipelines.outlook import outlook_for
from synthflow.progress import console
from synthflow.public.job import Job
from synthflow.public.train_job import TrainJob, trains

FORBIDDEN_IN_NAMES = "/%&><"


def serve(paths: Sequence[Path], port: int) -> None:
    """Serve `release/<name>` and `study/<name>`, or `train/<name>`, until told to stop."""
    trainings = {path.resolve(): TrainJob.load(path).name for path in paths if trains(path)}
    jobs = {path.resolve(): Job.load(path) for path in paths if path.resolve() not in trainings}
    _refuse_unfit_names([*(job.name for job in jobs.values()), *trainings.values()])
    for job in jobs.values():
        console.print(outlook_for(job).text)
    with prefect_server(port, with_ui=True) as own_server, _stopping_with(own_server):
        if own_server:
            console.print(
                f"Prefect is at {settings.PREFECT_API_URL.value().removesuffix('/api')}. For its "
                f"password, and to use `prefect` in another shell: source {write_access_file()}"
            )
        for job in jobs.values():
            when = f"at `{job.schedule}` ({job.timezone}) and " if job.schedule else ""
            console.print(f"Serving release/{job.name} {when}on request, and study/{job.name}.")
        for name in trainings.values():
            console.print(f"Serving train/{name} on request.")
        deployments = [each for path, job in jobs.items() for each in _deployments(path, job)]
        _run([*deployments, *(_deployment(train_flow, *each) for each in trainings.items())])


def _refuse_unfit_names(names: Sequence[str]) -> None:
    for name in names:
        if set(name) & set(FORBIDDEN_IN_NAMES):
            raise InputError(f"Prefect takes none of {FORBIDDEN_IN_NAMES} in a name: '{name}'.")
        if names.count(name) > 1:
            raise InputError(f"Two jobs are called '{name}'. Give each a `name` of its own.")


def _deployments(path: Path, job: Job) -> Iterator[RunnerDeployment]:
    schedules = [Cron(job.schedule, timezone=job.timezone)] if job.schedule else []
    yield _deployment(release_flow, path, job.name, schedules)
    yield _deployment(study_flow, path, job.name)


def _deployment(
    flow: prefect.Flow[..., str], path: Path, name: str, schedules: Sequence[Schedule] = ()
) -> RunnerDeployment:
    return RunnerDeployment.from_flow(
        flow,
        name=name,
        schedules=list(schedules),
        paused=False,
        parameters={"job": str(path)},
        entrypoint_type=EntrypointType.MODULE_PATH,
    )


def _run(deployments: Sequence[RunnerDeployment]) -> None:
    try:
        prefect.serve(*deployments, print_starting_message=False)
    except (httpx.HTTPError, prefect.exceptions.PrefectException, RuntimeError) as error:
        raise RunError(
            f"Prefect's server cannot be used ({type(error).__name__}). Check that it runs, and "
            "PREFECT_API_URL and PREFECT_API_AUTH_STRING."
        ) from None


@contextmanager
def _stopping_with(server: subprocess.Popen[bytes] | None) -> Iterator[None]:
    """Without its server this process would idle for good. If it ends, a supervisor restarts it."""
    done = threading.Event()

    def watch() -> None:
        while server and not done.wait(1):
            if server.poll() is not None:
                console.print("Prefect's server has stopped.", style="red")
                os._exit(RunError.exit_status)  # Prefect's own way out waits for the server

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        done.set()
