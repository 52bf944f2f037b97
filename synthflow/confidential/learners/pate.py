"""PATE: teachers on disjoint patients vote with noise, and a student learns from sure votes."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from synthflow.confidential.learners.calibrating import match_shares
from synthflow.confidential.learners.descent import finish, moved
from synthflow.confidential.learners.designing import design
from synthflow.confidential.learners.features import Features, ImageSettings
from synthflow.confidential.learners.lookalikes import lookalikes
from synthflow.confidential.learners.task import Learned, Learner, Task
from synthflow.confidential.oracle import Noisy, Oracle
from synthflow.confidential.synthesizers import mosaic
from synthflow.errors import InputError
from synthflow.public.arrays import Floats, Mask
from synthflow.public.models.model import draw
from synthflow.public.predictors.networks import Architecture
from synthflow.public.predictors.predictor import Design
from synthflow.public.schema import LabelColumn

if TYPE_CHECKING:
    from synthflow.confidential.training.sealed.examples import Examples

SYNTHETIC_SHARE = 0.3
POOL = 5000
"""Rows that the student is shown, with and without votes."""
PATIENTS_PER_TEACHER = 3
MOST_TEACHERS = 2000
STUDENT_STEPS = 200
STUDENT_RATE = 0.3
STUDENT_DECAY = 0.01
SHARPENING = 2.0
"""Teachers with a few patients each disagree more than the labels do."""


class Settings(ImageSettings):
    features: Features = "thumbnail"
    """What the networks are shown of an image. A few hundred votes teach only a few weights."""
    teachers: int | None = Field(None, ge=2, le=10_000)
    """How many share out the patients. By default it follows the noisy count."""
    queries: int | None = Field(None, ge=1, le=POOL)
    """Rows to vote on. By default as many as leave the votes above their noise."""
    confidence: float = Field(1, ge=0, le=10)
    """A row is kept if its winner leads by so many standard deviations of the noise."""

    def check(self, task: Task) -> None:
        if not isinstance(task.schema.modelled[task.target], LabelColumn):
            raise InputError(f"pate votes on labels, and '{task.target}' is a number. Use dpsgd.")
        if task.images and not task.student_rows and self.features == "scattering":
            raise InputError(
                "features: too many to make up images for the student. Use `thumbnail`, or give "
                "public images as `student_rows`."
            )


def learn(oracle: Oracle, task: Task, settings: Settings) -> Learned:
    chosen, examples = design(oracle, task, settings)
    pool = oracle.rng.permutation(_student_inputs(oracle, task, chosen, examples))[:POOL]
    classes = chosen.target.outputs
    teachers = settings.teachers or _usual_teachers(oracle.census.patients)
    queries = pool[: settings.queries or _affordable_queries(teachers, oracle.rho)]
    votes = examples.votes(chosen, teachers, queries, oracle.rho)
    sure = _confident(votes, settings.confidence)
    architecture = Architecture("linear", chosen.size, classes)
    student = architecture.build()
    # Shares say more than winners. Left outside 0 to 1, their noise averages out.
    shares = votes.values[sure] / teachers
    shares += (1 - shares.sum(axis=1, keepdims=True)) / classes
    lessons = _gradients(student, torch.as_tensor(queries[sure]), torch.as_tensor(shares).float())
    finish(moved(student, lessons, STUDENT_STEPS, STUDENT_RATE))
    student.get_parameter("0.weight").detach().mul_(SHARPENING)
    match_shares(student, pool, chosen.target)  # teachers vote as if classes were equally common
    return Learned(chosen, architecture, student)


def _student_inputs(oracle: Oracle, task: Task, chosen: Design, examples: "Examples") -> Floats:
    if task.student_rows:
        return chosen.inputs(task.student_rows(oracle.schema))
    rho = oracle.rho * SYNTHETIC_SHARE
    if task.images:
        return lookalikes(examples, chosen, POOL, rho, oracle.rng)
    defaults = mosaic.SYNTHESIZER.settings.parse({})
    sampler = mosaic.fit(oracle.portion(rho).without_rules(), defaults, task.device)
    return chosen.inputs(draw(sampler, oracle.schema, POOL, oracle.rng))


def _usual_teachers(patients: int) -> int:
    """The noise in a count is the same for any number of teachers, so many weak ones do best."""
    return int(np.clip(patients / PATIENTS_PER_TEACHER, 2, MOST_TEACHERS))


def _affordable_queries(teachers: int, rho: float) -> int:
    """So that the noise in a count, √(queries/ρ), is a sixth of the teachers."""
    return int(np.clip(rho * (teachers / 6) ** 2, 20, POOL))


def _confident(votes: Noisy, confidence: float) -> Mask:
    """At least the surer half, so that the student always has something to learn from."""
    *_, second, first = np.sort(votes.values, axis=1).T
    lead = first - second
    return lead >= min(confidence * votes.sigma * math.sqrt(2), np.median(lead))


def _gradients(student: nn.Module, queries: Tensor, shares: Tensor) -> Iterator[int]:
    for step in range(STUDENT_STEPS):
        size = nn.utils.parameters_to_vector(student.parameters()).square().sum()
        (functional.cross_entropy(student(queries), shares) + STUDENT_DECAY * size / 2).backward()
        yield step


LEARNER = Learner(learn, Settings)
