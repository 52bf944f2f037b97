"""DP-SGD: a small network on a table's columns, on fixed features of images, or on their pixels."""

from typing import Literal

from pydantic import Field

from synthflow.confidential.learners.descent import Course, DescentSettings, finish, private_steps
from synthflow.confidential.learners.designing import design
from synthflow.confidential.learners.features import ImageSettings
from synthflow.confidential.learners.task import Learned, Learner, Task
from synthflow.confidential.oracle import Oracle
from synthflow.errors import InputError
from synthflow.public.images import ImageFormat
from synthflow.public.predictors.encoders import Encoder, Thumbnail
from synthflow.public.predictors.networks import Architecture
from synthflow.public.predictors.predictor import Design


class Settings(ImageSettings, DescentSettings):
    network: Literal["linear", "mlp", "cnn"] = "linear"
    """`mlp` has one hidden layer. `cnn` learns from an image's pixels, and ignores `features`."""
    width: int = Field(32, ge=1, le=1024)
    """Hidden units of an `mlp`."""

    def check(self, task: Task) -> None:
        if self.network == "cnn" and not task.images:
            raise InputError("network: a `cnn` is for images. Use `linear` or `mlp`.")

    def image_encoder(self, images: ImageFormat) -> Encoder:
        return Thumbnail(images.size) if self.network == "cnn" else super().image_encoder(images)

    def architecture(self, task: Task, chosen: Design) -> Architecture:
        width = task.images.size if task.images and self.network == "cnn" else self.width
        return Architecture(self.network, chosen.size, chosen.target.outputs, width)


def learn(oracle: Oracle, task: Task, settings: Settings) -> Learned:
    chosen, examples = design(oracle, task, settings)
    architecture = settings.architecture(task, chosen)
    network = architecture.build().to(task.device)
    course = Course.of(settings, architecture, oracle.census, oracle.rho)
    finish(private_steps(examples, chosen, network, course))
    return Learned(chosen, architecture, network)


LEARNER = Learner(learn, Settings)
