"""Federated averaging: sites take DP-SGD steps on their own rows, and average their weights."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from synthflow.confidential.learners import dpsgd
from synthflow.confidential.learners.descent import Course
from synthflow.confidential.learners.designing import design
from synthflow.confidential.learners.task import Learned, Learner, Task

if TYPE_CHECKING:
    from synthflow.confidential.federation.coordinator import Federation


class Settings(dpsgd.Settings):
    local_steps: int = Field(3, ge=1, le=1000)
    """Steps that a site takes between two averages."""
    sites: int = Field(4, ge=2, le=64)
    """To how many sites the patients of one table are dealt, where the job lists none."""
    split: Literal["even", "skewed"] = "even"
    """`skewed` makes those sites differ in size, and in their mix of classes."""


def learn(federation: "Federation", task: Task, settings: Settings) -> Learned:
    chosen, sites = design(federation, task, settings)
    architecture = settings.architecture(task, chosen)
    network = architecture.build()
    course = Course.of(settings, architecture, federation.census, federation.rho, len(federation))
    rounds = math.ceil(course.steps / settings.local_steps)
    sites.begin(chosen, network, replace(course, steps=rounds * settings.local_steps))
    for _round in range(rounds):
        network.load_state_dict(sites.averaged(network.state_dict(), settings.local_steps))
    return Learned(chosen, architecture, network)


LEARNER = Learner(learn, Settings)
