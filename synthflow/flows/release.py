"""The Prefect flow `release`."""

from pathlib import Path

from prefect import flow
from prefect.runtime import flow_run
from prefect.states import Cancelled, Failed

from synthflow.errors import SynthflowError
from synthflow.flows import notices
from synthflow.pipelines.nightly import release_due
from synthflow.pipelines.release import release_job
from synthflow.public.job import Job
from synthflow.public.release import Release
from synthflow.public.schema import Schema

SCHEDULED_TAG = "auto-scheduled"
STALE = "A later release has come due, so this one was dropped. Nothing was charged."


@flow(name="release", retries=0, persist_result=False)
def release_flow(job: str, epsilon: float | None = None, synthesizer: str | None = None) -> str:
    """Release the job in this YAML file, and return the release's folder.

    A retry of a flow run draws no new noise: it returns the run's release, or fails.
    """
    name = Path(job).stem
    try:
        loaded = Job.load(job, epsilon=epsilon, synthesizers=synthesizer)
        name = loaded.name
        if (release := _release(loaded)) is None:
            return Cancelled(name="Stale", message=STALE)  # type: ignore[return-value]
        notices.announce(loaded, release)
    except SynthflowError as error:
        notices.announce_failure(name, str(error))
        # Prefect logs a traceback for what is raised. The caller gets the error either way.
        return Failed(message=str(error), data=error)  # type: ignore[return-value]
    except Exception as error:
        notices.announce_failure(name, f"Internal error: {type(error).__name__}.")
        raise
    return str(release.folder)


def _release(job: Job) -> Release | None:
    if SCHEDULED_TAG in flow_run.tags:
        return release_due(job, flow_run.scheduled_start_time)
    return release_job(job, Schema.load(job.schema_file), f"prefect:{flow_run.id}")
