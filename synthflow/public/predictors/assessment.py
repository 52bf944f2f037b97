"""What testing a model on real rows gives. All of it is exact, and confidential."""

from typing import Literal

from pydantic import Field

from synthflow.public.estimates import Estimate
from synthflow.public.guarantee import Record

Finding = Literal["none found", "leak", "beyond ε"]


class ClassFigures(Record):
    name: str
    rows: int
    precision: float
    recall: float
    f1: float


class Accuracy(Record):
    """A classifier's figures, or a regressor's. One that does not apply is None."""

    test_rows: int
    accuracy: float | None = None
    f1: float | None = None
    """Of two classes, the second's. Of more, their mean. So too `auc`."""
    auc: float | None = None
    classes: tuple[ClassFigures, ...] = ()
    rmse: float | None = None
    mae: float | None = None
    r2: float | None = None


class Membership(Record):
    """How well an attack tells patients who were trained on from as many who were not."""

    patients_each: int
    auc: Estimate
    true_positives: dict[float, Estimate]
    """Their rate, at each rate of false positives."""
    finding: Finding


class Inversion(Record):
    """What is rebuilt of a few records, from the gradient of each."""

    psnr: float | None = None
    """Of images, in decibels."""
    columns_right: float | None = None
    """Of a table: the share of its columns whose label or range was found."""
    pictures: tuple[bytes, ...] = Field(default=(), exclude=True)
    """PNG files."""


class Assessment(Record):
    accuracy: dict[str, Accuracy] = Field(default_factory=dict)
    """By model, the trained one first."""
    membership: dict[str, Membership] = Field(default_factory=dict)
    inversion: dict[str, Inversion] = Field(default_factory=dict)
    """By what the attacker was given."""
    originals: tuple[bytes, ...] = Field(default=(), exclude=True)
    notes: tuple[str, ...] = ()
    """What could not be tested, and why."""
