"""What a learner is given, and what it hands back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import Field
from torch import nn

from synthflow.public.images import ImageFormat
from synthflow.public.predictors.decision import BALANCE
from synthflow.public.predictors.encoders import Encoder, Records
from synthflow.public.predictors.networks import Architecture
from synthflow.public.predictors.predictor import Design
from synthflow.public.schema import Schema
from synthflow.public.spec import Spec


class LearnerSettings(Spec):
    cells: int | None = Field(None, ge=1, le=64)
    """Into how many ranges a numeric column is cut. By default it follows the noisy count and ε."""
    balance: float = Field(BALANCE, ge=0, le=1)
    """How far rare classes are favoured: 0 aims at accuracy, and 1 at equal recall."""

    def image_encoder(self, images: ImageFormat) -> Encoder:
        raise NotImplementedError

    def check(self, task: "Task") -> None:
        """Refuse, before the charge, a task that the learner cannot do."""


@dataclass(frozen=True, repr=False)
class Task:
    """All of it is public."""

    schema: Schema
    """As the curator stated it."""
    target: str
    device: str = "cpu"
    images: ImageFormat | None = None
    image_encoder: Encoder | None = None
    student_rows: Callable[[Schema], Records] | None = None
    """Public or synthetic rows, under the labels and bounds of the schema that it is given."""


@dataclass(frozen=True, repr=False)
class Learned:
    design: Design
    architecture: Architecture
    network: nn.Module


Settings = TypeVar("Settings", bound=LearnerSettings)


@dataclass(frozen=True)
class Learner(Generic[Settings]):
    learn: Callable[[Any, Task, Settings], Learned]
    """Takes an Oracle or, for `federated`, a Federation."""
    settings: type[Settings]
