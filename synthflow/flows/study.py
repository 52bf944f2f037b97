"""The Prefect flow `study`. Prefect is given the job's path and the report's, and no figure."""

from contextlib import AbstractContextManager

from prefect import flow, get_run_logger, task
from prefect.cache_policies import NO_CACHE
from prefect.runtime import flow_run
from prefect.states import Failed

from synthflow.errors import SynthflowError
from synthflow.pipelines.executors.executor import Batch, Done, Executor, perform
from synthflow.pipelines.study import study_unattended
from synthflow.public.job import Job

TASK_SECONDS = 5
"""Prefect adds about a third of a second to each task, so short cells share one."""


@flow(name="study", retries=0, persist_result=False)
def study_flow(job: str) -> str:
    """Study the job in this YAML file, and return the study's folder, which is `<out>-study`."""
    try:
        study = study_unattended(Job.load(job), _prefect_on_dask, str(flow_run.id))
    except SynthflowError as error:
        return Failed(message=str(error), data=error)  # type: ignore[return-value]
    get_run_logger().info("The study is done. Confidential report: %s", study.report)
    return str(study.folder)


@task(name="cells", retries=0, persist_result=False, cache_policy=NO_CACHE)
def _cells(batch: Batch) -> Done:
    return perform(batch)


def _prefect_on_dask(address: str) -> AbstractContextManager[Executor]:
    from prefect_dask.client import PrefectDaskClient

    from synthflow.pipelines.executors.cluster import cluster

    return cluster(address, PrefectDaskClient, _cells, TASK_SECONDS)
