"""The Prefect flow `train`. Prefect is given the job's path and the model card's, and no figure."""

from prefect import flow, get_run_logger
from prefect.runtime import flow_run
from prefect.states import Failed

from synthflow.errors import SynthflowError
from synthflow.public.train_job import TrainJob


@flow(name="train", retries=0, persist_result=False)
def train_flow(job: str, out: str | None = None) -> str:
    """Train the job in this YAML file, and return its folder. Each model needs a new `out`.

    A retry of a flow run draws no new noise: it returns the run's model, or fails.
    """
    from synthflow.pipelines.train import train

    try:
        trained = train(TrainJob.load(job, out=out), unattended_key=f"prefect:{flow_run.id}")
    except SynthflowError as error:
        return Failed(message=str(error), data=error)  # type: ignore[return-value]
    logger, manifest = get_run_logger(), trained.manifest
    for warning in manifest.warnings:
        logger.warning(warning)
    logger.info("Trained at ε = %g. Model card: %s", manifest.epsilon, trained.card)
    return str(trained.folder)
