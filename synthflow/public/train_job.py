"""Jobs that train a classifier or a regressor."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import Field, field_validator

from synthflow.errors import InputError
from synthflow.public.accounting import Epsilon
from synthflow.public.documents import read_yaml
from synthflow.public.images import LABEL, ImageFormat, image_schema
from synthflow.public.job import Choice, DataKey, Named, StudyRecipe, given, listed, located
from synthflow.public.schema import Label, Schema, SchemaSource, Unit
from synthflow.public.spec import Problem

NON_PRIVATE = "non-private"
MOST_SITES = 64

_FOR_IMAGES = ("images", "classes", "account", "lifetime_epsilon", "size", "colour")
_FOR_TABLES = ("data", "schema", "target")


class TrainJob(StudyRecipe):
    """What to learn from which table or images. Paths are relative to the job file."""

    name: Label = "model"
    """What the job is called. The default is the file's name without its ending."""
    learner: tuple[Named, ...] = Field(min_length=1)
    """dpsgd, pate, federated or deepinsight, with settings as in `{dpsgd: {network: mlp}}`."""
    out: Path
    """A folder that takes the model in public/, and exact figures in confidential/."""
    data: DataKey | None = None
    """The real table: a file, a pattern as in `visits/*.csv`, or `{url_env: NAME, query: SQL}`."""
    schema_file: Path | None = Field(None, alias="schema")
    """The table's schema."""
    images: Path | None = None
    """In place of a table: an .npz file as MedMNIST has them, or a folder for each class."""
    unit: Unit | None = None
    """For images, who is protected: `unit: row` where nobody has two, or
    `unit: {patient: patient, max_rows: 3}`."""
    classes: tuple[Label, ...] = ()
    """For images: every class. If it is left out, the common ones are found with noise."""
    account: Label | None = None
    """For images: the ledger account that pays. The default is the job's name."""
    lifetime_epsilon: Epsilon = 10
    """For images: the cap of a new account."""
    size: int = Field(28, ge=8, le=256)
    """For images: the side to which each is scaled."""
    colour: bool = False
    """For images: whether to keep their colours."""
    holdout: Path | None = None
    """Other patients, on which to test the model. For an .npz file, by default its test arrays."""
    student_rows: Path | None = None
    """For pate: public rows or images, or a release. By default they are made up within ε."""
    sites: dict[Label, Path] = Field(default_factory=dict, max_length=MOST_SITES)
    """For federated, in place of `data` or `images`: each site's name, with its own file."""
    sites_per_patient: int | None = Field(None, ge=1)
    """At how many of the `sites` one patient can be. The sites share ε accordingly."""
    attacks: bool = True
    """Whether the confidential report attacks the model."""

    _one_or_many_learners = field_validator("learner", mode="before")(listed)

    @classmethod
    def conflicts(cls, content: Mapping[str, Any]) -> Iterator[Problem]:
        stated = {key for key, value in content.items() if value is not None}
        if stated & {"images", "unit"}:
            yield from (
                ((key,), "is for tables. Remove it.") for key in _FOR_TABLES if key in stated
            )
            if "unit" not in stated:
                yield ("unit",), "missing; add it. Write `unit: row` if nobody has two images."
        else:
            yield from (
                ((key,), "is for images. Remove it.") for key in _FOR_IMAGES if key in stated
            )
            if "target" not in stated:
                yield ("target",), "missing; name the column to predict."
        if "sites" in stated and "sites_per_patient" not in stated:
            yield ("sites_per_patient",), "missing; say at how many sites one patient can be."
        if "sites_per_patient" in stated and "sites" not in stated:
            yield ("sites_per_patient",), "is for `sites` alone. List them, or remove this key."
        if "sites" in stated and stated & {"data", "images"}:
            yield ("sites",), "takes the place of `data` or `images`. Keep one."

    @classmethod
    def load(cls, path: Path | str, **overrides: object) -> Self:
        """Read a job file. An override that is not None replaces the file's key."""
        path = Path(path)
        keys = ("data", "schema", "images", "out", "holdout", "student_rows")
        content = located(path, {"name": path.stem} | read_yaml(path), keys)
        if isinstance(sites := content.get("sites"), dict):
            content["sites"] = located(path, sites, list(sites))
        return cls.parse(content | given(overrides), str(path))

    @property
    def image_format(self) -> ImageFormat | None:
        return ImageFormat(self.size, self.colour) if self.unit else None

    @property
    def predicted(self) -> str:
        return LABEL if self.unit else str(self.target)

    @property
    def methods(self) -> list[Choice]:
        """A study sets the learners beside a model without privacy, and one on synthetic rows."""
        beside: list[Choice] = [{NON_PRIVATE: {}}, *(() if self.unit else self.synthesizers)]
        return [*self.learner, *(beside if self.baselines else [])]

    def load_schema(self, source: SchemaSource | None = None) -> Schema:
        if self.unit:
            account = self.account or self.name
            return image_schema(account, self.unit, self.classes, self.lifetime_epsilon)
        if (source := source or self.schema_file) is None:
            raise InputError("schema: missing; a table needs one. For images, give `images`.")
        schema = Schema.load(source)
        self.check_against(schema)
        return schema


def trains(job: Path | str) -> bool:
    """Whether a job file is of this kind."""
    return "learner" in read_yaml(Path(job))
