"""Learners by name, each checked against its task before anything is charged."""

from dataclasses import dataclass, replace
from importlib import import_module
from typing import TYPE_CHECKING, Any, Self

from synthflow.confidential.learners.designing import MOST_CLASSES, refuse_wide
from synthflow.confidential.learners.task import Learner, LearnerSettings, Task
from synthflow.confidential.oracle import Oracle
from synthflow.confidential.training.session import refuse_diverged, torch_session
from synthflow.errors import InputError
from synthflow.public.job import LEARNERS
from synthflow.public.predictors.predictor import Predictor, weights_of
from synthflow.public.schema import DateColumn, LabelColumn
from synthflow.public.text import suggest

if TYPE_CHECKING:
    from synthflow.confidential.federation.coordinator import Federation

MOST_INPUTS = 10_000


def find(name: str) -> Learner[Any]:
    if name not in LEARNERS:
        raise InputError(f"There is no learner '{name}'. {suggest(name, LEARNERS)}")
    return import_module(f"{__package__}.{name}").LEARNER


@dataclass(frozen=True, repr=False)
class Assignment:
    """One learner with one value for each setting, and its task."""

    name: str
    settings: LearnerSettings
    task: Task

    @classmethod
    def checked(cls, name: str, settings: LearnerSettings, task: Task) -> Self:
        _refuse_unfit_target(task)
        refuse_wide(task, MOST_INPUTS, name)
        settings.check(task)
        encoder = settings.image_encoder(task.images) if task.images else None
        return cls(name, settings, replace(task, image_encoder=encoder))

    def learn(self, source: "Oracle | Federation") -> Predictor:
        task = self.task
        with torch_session(source.rng):
            learned = find(self.name).learn(source, task, self.settings)
        refuse_diverged(learned.network)
        weights = weights_of(learned.network)
        return Predictor(
            task.schema, source.schema, task.images, learned.design, learned.architecture, weights
        )


def _refuse_unfit_target(task: Task) -> None:
    column = task.schema.modelled[task.target]
    key = "classes" if task.images else f"target: '{task.target}'"
    if isinstance(column, DateColumn):
        raise InputError(f"{key} is a date. Predict a label, or a number such as days from entry.")
    if isinstance(column, LabelColumn) and len(column.labels) == 1:
        raise InputError(f"{key} has a single class, which leaves nothing to predict. List more.")
    if isinstance(column, LabelColumn) and len(column.labels) > MOST_CLASSES:
        raise InputError(f"{key} has more than {MOST_CLASSES} classes, the limit. Merge some.")
    if not task.images and len(task.schema.modelled) == 1:
        raise InputError("The schema has only the target. Add the columns to predict it from.")
