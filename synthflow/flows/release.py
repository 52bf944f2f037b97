"""The Prefect flow `release`."""

from prefect import flow, get_run_logger
from prefect.runtime import flow_run
from prefect.states import Failed

from synthflow.errors import SynthflowError
from synthflow.pipelines.release import release_job
from synthflow.public.job import Job


@flow(name="release", retries=0, persist_result=False)
def release_flow(job: str, epsilon: float | None = None) -> str:
    """Release the job in this YAML file, and return the release's folder.

    A retry of a flow run draws no new noise: it returns the run's release, or fails.
    """
    try:
        release = release_job(Job.load(job, epsilon=epsilon), f"prefect:{flow_run.id}")
    except SynthflowError as error:
        # Prefect logs a traceback for what is raised. The caller gets the error either way.
        return Failed(message=str(error), data=error)  # type: ignore[return-value]
    logger = get_run_logger()
    for warning in release.manifest.warnings:
        logger.warning(warning)
    logger.info("Released at ε = %g. Report: %s", release.manifest.epsilon, release.report)
    return str(release.folder)
