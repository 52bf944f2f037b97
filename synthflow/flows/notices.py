"""What a release run tells Prefect: an artifact, and events. All of it is public."""

import re
from typing import Literal

from prefect import get_run_logger
from prefect.artifacts import create_markdown_artifact
from prefect.events import emit_event

from synthflow.pipelines.outlook import outlook_for
from synthflow.pipelines.release.output import objections
from synthflow.public.job import Job
from synthflow.public.release import Release

Event = Literal["release.failed", "release.held", "budget.low"]


def announce(job: Job, release: Release) -> None:
    logger, outlook = get_run_logger(), outlook_for(job)
    reasons = objections(release, job.publish) if release.state == "held" else []
    notes = [*release.manifest.warnings, *reasons]
    for note in notes:
        logger.warning(note)
    logger.info("Released at ε = %g. Report: %s", release.manifest.epsilon, release.report)
    _leave_artifact(job.name, _summary(release, [*notes, outlook.text]))
    if release.state == "held":
        _emit("release.held", job.name, " ".join([f"{release.folder} is held.", *reasons]))
    if outlook.is_low:
        logger.warning(outlook.text)
        _emit("budget.low", job.name, outlook.text)


def announce_failure(job_name: str, message: str) -> None:
    _emit("release.failed", job_name, message)
    _leave_artifact(job_name, f"# No release\n\n{message}")


def _summary(release: Release, notes: list[str]) -> str:
    made = release.manifest
    paragraphs = [
        f"# Release {made.id}: {release.state}",
        f"{made.rows:,} rows by {made.synthesizer}, at ε = {made.epsilon:g}, δ = {made.delta:g}.",
        f"Report: `{release.report}`",
        "\n".join(f"- {use.title}: **{use.grade}**. {use.reason}" for use in release.uses),
        *notes,
    ]
    return "\n\n".join(paragraphs)


def _leave_artifact(job_name: str, markdown: str) -> None:
    create_markdown_artifact(markdown, key=re.sub("[^a-z0-9]+", "-", f"release-{job_name}".lower()))


def _emit(event: Event, job_name: str, message: str) -> None:
    resource = {
        "prefect.resource.id": f"synthflow.job.{job_name}",
        "prefect.resource.name": job_name,
    }
    emit_event(f"synthflow.{event}", resource, payload={"message": message})
