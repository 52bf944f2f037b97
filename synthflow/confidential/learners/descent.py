"""Moving a network's weights along gradients, noisy or not."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from synthflow.confidential.learners.task import LearnerSettings
from synthflow.confidential.oracle import Census
from synthflow.confidential.training.plan import Plan, sampling_rate
from synthflow.confidential.training.rows import Rows
from synthflow.public.predictors.networks import Architecture
from synthflow.public.predictors.predictor import Design
from synthflow.public.spec import Spec

if TYPE_CHECKING:
    from synthflow.confidential.training.sealed.examples import Examples

MOMENTUM = 0.9
FEWEST_STEPS = 15
REGRESSION_PACE = 0.3
"""A squared error curves more sharply than a classifier's loss, and needs smaller steps."""
FALLING_SHARE = 0.3
"""Over this last part of the steps their size falls to 0, which averages the noise."""


class DescentSettings(LearnerSettings):
    steps: int | None = Field(None, ge=1, le=100_000)
    """Noisy gradients to take. By default it follows the noisy count and ε."""
    batch_size: int | None = Field(None, ge=1)
    """Patients in a step, on average."""
    learning_rate: float | None = Field(None, gt=0, le=100)
    """The size of a step."""
    clip: float | None = Field(None, ge=1e-3, le=1e3)
    """The length to which a patient's gradient is cut."""


class Habits(Spec):
    """What suits one kind of network, where the job does not say."""

    batch_size: int
    most_steps: int
    learning_rate: float
    clip: float


HABITS = {
    "linear": Habits(batch_size=2048, most_steps=120, learning_rate=1.5, clip=2),
    "mlp": Habits(batch_size=4096, most_steps=300, learning_rate=0.3, clip=2),
    "cnn": Habits(batch_size=256, most_steps=400, learning_rate=0.05, clip=2),
    "deepinsight": Habits(batch_size=512, most_steps=150, learning_rate=0.03, clip=8),
}


@dataclass(frozen=True)
class Course:
    """Fixed before the first step, from noisy counts."""

    steps: int
    rate: float
    learning_rate: float
    clip: float
    rho: float

    @classmethod
    def of(
        cls,
        settings: DescentSettings,
        architecture: Architecture,
        census: Census,
        rho: float,
        sites: int = 1,
    ) -> Self:
        """The clearer the signal, the further it pays to go before noise outweighs the gain."""
        habits = HABITS[architecture.kind]
        signal = census.patients * math.sqrt(2 * rho / sites)
        rate = sampling_rate(census, settings.batch_size or habits.batch_size)
        steps = int(np.clip(math.sqrt(signal / rate), FEWEST_STEPS, habits.most_steps))
        learning_rate = habits.learning_rate * min(signal / 1000, 1) ** 0.5
        learning_rate *= REGRESSION_PACE if architecture.outputs == 1 else 1
        clip = settings.clip or habits.clip
        return cls(
            settings.steps or steps, rate, settings.learning_rate or learning_rate, clip, rho
        )

    @property
    def plan(self) -> Plan:
        return Plan(self.steps, self.rate, self.clip)


def private_steps(
    examples: "Examples", design: Design, network: nn.Module, course: Course
) -> Iterator[int]:
    """DP-SGD on the design's target. Each turn moves the weights once."""

    def losses(network: nn.Module, rows: Rows) -> Tensor:
        return design.target.losses(network(rows.values[:, :-1]), rows.values[:, -1])

    gradients = examples.gradients(network, losses, design.scaling, course.plan, course.rho)
    return moved(network, gradients, course.steps, course.learning_rate)


def moved(
    network: nn.Module, gradients: Iterable[int], steps: int, learning_rate: float
) -> Iterator[int]:
    """Descent with momentum. Torch's optimisers import its compiler, which outlasts a small fit."""
    trained = [weights for weights in network.parameters() if weights.requires_grad]
    velocities = [torch.zeros_like(weights) for weights in trained]
    for step in gradients:
        size = learning_rate * min((1 - step / steps) / FALLING_SHARE, 1)
        with torch.no_grad():
            for weights, velocity in zip(trained, velocities, strict=True):
                assert weights.grad is not None
                weights.sub_(velocity.mul_(MOMENTUM).add_(weights.grad), alpha=size)
                weights.grad = None
        yield step


def finish(steps: Iterable[int]) -> None:
    for _step in steps:
        pass
