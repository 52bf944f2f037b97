"""Jobs: what to make from which table, and at what cost."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator

from synthflow.errors import InputError
from synthflow.public.accounting import DEFAULT_DELTA, Delta, Epsilon
from synthflow.public.schema import Label, Schema
from synthflow.public.spec import Spec, read_yaml
from synthflow.public.text import suggest

Device = Literal["auto", "cpu", "cuda"]
OnInvalid = Literal["stop", "repair"]

Choice = dict[str, dict[str, Any]]
"""A synthesizer's name, with its settings."""


def _listed(value: object) -> object:
    return value if isinstance(value, list | tuple) else [value]


def _with_settings(choice: object) -> object:
    if isinstance(choice, Mapping):
        return {name: settings or {} for name, settings in choice.items()}
    return {choice: {}} if isinstance(choice, str) else choice


_Choice = Annotated[Choice, BeforeValidator(_with_settings, json_schema_input_type=str | Choice)]


class Recipe(Spec):
    """How to synthesize, whichever table it is."""

    epsilon: tuple[Epsilon, ...] = Field(min_length=1)
    """The privacy loss to spend, from 0.001 to 1000, as in `epsilon: 1`. Less is more private."""
    delta: Delta = DEFAULT_DELTA
    """The chance that the bound of ε fails. Keep it far below one over the number of patients."""
    synthesizers: tuple[_Choice, ...] = Field(({"mosaic": {}},), min_length=1)
    """Names, each with its settings if it needs any, as in `synthesizers: [mosaic]`."""
    target: Label | None = None
    """The column that analysts will most want to predict."""
    device: Device = "auto"
    """Where to fit. `auto` takes a GPU where that is faster."""
    on_invalid: OnInvalid = "stop"
    """Whether a cell that cannot be read stops the run, or is repaired by a fixed rule."""

    _one_or_many = field_validator("epsilon", "synthesizers", mode="before")(_listed)

    def check_against(self, schema: Schema) -> None:
        if self.target is not None and self.target not in schema.modelled:
            cure = suggest(self.target, schema.modelled)
            raise InputError(f"target: '{self.target}' is not a column to synthesize. {cure}")


class Job(Recipe):
    """A recipe with its files. Paths are relative to the job file."""

    name: Label
    """What the job is called. The default is the file's name without its ending."""
    data: Path
    """The real table: a CSV file, which may be gzipped, or a Parquet file."""
    schema_file: Path = Field(alias="schema")
    """The schema's YAML file."""
    out: Path
    """The folder that takes the job's output."""

    @classmethod
    def load(cls, path: Path | str, **overrides: object) -> Self:
        """Read a job file. An override that is not None replaces the file's key."""
        path = Path(path)
        content = {"name": path.stem} | read_yaml(path)
        for key in ("data", "schema", "out"):
            if isinstance(content.get(key), str):
                content[key] = (path.parent / Path(content[key]).expanduser()).resolve()
        return cls.parse(content | given(overrides), str(path))


def given(options: Mapping[str, object]) -> dict[str, Any]:
    """The options that the caller set."""
    return {key: value for key, value in options.items() if value is not None}
