"""What is publicly known of a set of images: the form that each is brought to, and its schema."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from synthflow.public.schema import PatientUnit, Schema

LABEL = "label"
"""The one column of an image set's schema."""


@dataclass(frozen=True)
class ImageFormat:
    """The job states it, so that no image decides how another is read."""

    size: int
    colour: bool
    part: Literal["train", "test"] = "train"
    """Which arrays of an .npz file to read."""

    @property
    def shape(self) -> tuple[int, int, int]:
        return 3 if self.colour else 1, self.size, self.size


def image_schema(
    account: str, unit: Literal["row"] | PatientUnit, classes: Sequence[str], lifetime: float
) -> Schema:
    """Without `classes` the label is an open category, whose values are found with noise."""
    label = {"type": "category"} | ({"values": classes} if classes else {})
    keys = {"name": account, "unit": unit, "lifetime_epsilon": lifetime}
    return Schema.parse(keys | {"columns": {LABEL: label}})
