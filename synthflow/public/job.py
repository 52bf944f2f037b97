"""Jobs: what to make from which table, and at what cost."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, field_validator

from synthflow.errors import InputError
from synthflow.public.accounting import DEFAULT_DELTA, Delta, Epsilon
from synthflow.public.addresses import safe_address
from synthflow.public.documents import read_yaml
from synthflow.public.publishing import AT_ONCE, Publishing
from synthflow.public.schedule import Calendar, checked_cron, checked_timezone
from synthflow.public.schema import Label, Schema
from synthflow.public.spec import Problem, Spec
from synthflow.public.studies.goals import Goals
from synthflow.public.text import may_hold_password, suggest

SMALLEST_SIZE = 10
DIRECT_QUERIES = "direct-queries"
DIRECT_REGRESSION = "direct-regression"
LEARNERS = ("dpsgd", "pate", "federated", "deepinsight")

Device = Literal["auto", "cpu", "cuda"]
OnInvalid = Literal["stop", "repair"]

Choice = dict[str, dict[str, Any]]
"""A synthesizer's name, with its settings."""


def listed(value: object) -> object:
    return value if isinstance(value, list | tuple) else [value]


def _with_settings(choice: object) -> object:
    if isinstance(choice, Mapping):
        return {name: settings or {} for name, settings in choice.items()}
    return {choice: {}} if isinstance(choice, str) else choice


def _size(size: object) -> object:
    if size == "all":
        return size
    if not str(size).isdecimal() or int(str(size)) < SMALLEST_SIZE:
        raise ValueError(f"should be `all`, or a whole number of at least {SMALLEST_SIZE} rows.")
    return int(str(size))


_Size = Annotated[int | Literal["all"], BeforeValidator(_size)]
Named = Annotated[Choice, BeforeValidator(_with_settings, json_schema_input_type=str | Choice)]


class Recipe(Spec):
    """How to synthesize, whichever table it is."""

    epsilon: tuple[Epsilon, ...] = Field(min_length=1)
    """The privacy loss to spend, from 0.001 to 1000, as in `epsilon: 1`. Less is more private."""
    delta: Delta = DEFAULT_DELTA
    """The chance that the bound of ε fails. Keep it far below one over the number of patients."""
    synthesizers: tuple[Named, ...] = Field(({"mosaic": {}},), min_length=1)
    """Names, each with its settings if it needs any, as in `synthesizers: [mosaic]`."""
    target: Label | None = None
    """The column that analysts will most want to predict."""
    device: Device = "auto"
    """Where to fit. `auto` takes a GPU where that is faster."""
    on_invalid: OnInvalid = "stop"
    """Whether a cell that cannot be read stops the run, or is repaired by a fixed rule."""
    scheduler: Annotated[str, AfterValidator(safe_address)] | None = None
    """A Dask scheduler, as in `tls://HOST:8786`. Its workers read the table's files and count
    their rows, or run a study's cells."""

    _one_or_many = field_validator("epsilon", "synthesizers", mode="before")(listed)

    def check_against(self, schema: Schema) -> None:
        check_target(self.target, schema)


class StudyRecipe(Recipe):
    """A recipe with the keys that only a study reads."""

    sizes: tuple[_Size, ...] = Field(("all",), min_length=1)
    """For a study: how many of the table's rows to use, as in `sizes: [1000, 5000, all]`."""
    repeats: int = Field(1, ge=1, le=1000)
    """For a study: how often to run each cell, with fresh noise."""
    goals: Goals = Field(default_factory=Goals)
    """For a study: the largest errors to accept, as in `goals: {avg_rmspe: 2, tv2: 0.05}`."""
    baselines: bool = True
    """For a study: whether to answer the queries and fit the regression directly as well."""
    workers: int | None = Field(None, ge=1, le=1024)
    """For a study: how many local processes run cells. The default is one for each core."""

    _one_or_many_sizes = field_validator("sizes", mode="before")(listed)

    @property
    def methods(self) -> list[Choice]:
        """What a study runs: the synthesizers, and the baselines that are not among them."""
        named = {name for choice in self.synthesizers for name in choice}
        baselines = [DIRECT_QUERIES, DIRECT_REGRESSION] if self.target else [DIRECT_QUERIES]
        added: list[Choice] = [{name: {}} for name in baselines if name not in named]
        return [*self.synthesizers, *(added if self.baselines else [])]

    def check_goals(self) -> None:
        if self.target is None and any(key.startswith("tstr") for key in self.goals.limits):
            raise InputError("goals: a TSTR goal needs a column to predict. Name it as `target`.")


class Query(Spec):
    """A table that a database gives."""

    url_env: str = Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")
    """The name of the environment variable that holds the database's URL, and not the URL."""
    query: str
    """One SELECT statement, each of whose rows is made from one patient's records alone."""


def _one_kind_of_data(data: object) -> Path | Query:
    # Choosing the branch here gives one error where a union would give two.
    if isinstance(data, Mapping | Query):
        return Query.model_validate(data)
    if not isinstance(data, str | Path):
        raise ValueError("should be a path, or `{url_env: NAME, query: SQL}`.")
    return Path(data)


DataKey = Annotated[
    Path | Query, PlainValidator(_one_kind_of_data, json_schema_input_type=Path | Query)
]


class Job(StudyRecipe):
    """A recipe with its files. Paths are relative to the job file."""

    name: Label
    """What the job is called. The default is the file's name without its ending."""
    data: DataKey
    """The real table: a file, a pattern as in `visits/*.csv`, or `{url_env: NAME, query: SQL}`."""
    schema_file: Path = Field(alias="schema")
    """The schema's YAML file."""
    out: Path
    """The folder that takes the job's output."""
    holdout: Path | None = None
    """For a study: other patients' rows, for predictions and attacks. By default a 20% split."""
    schedule: Annotated[str, AfterValidator(checked_cron)] | None = None
    """When `synthflow serve` makes a release, as in `schedule: "0 2 * * *"`."""
    timezone: Annotated[str, AfterValidator(checked_timezone)] = "UTC"
    """Whose clock the schedule follows, as in `timezone: Europe/Stockholm`."""
    repeat: Literal["refit", "continual"] = "refit"
    """`refit` pays ε for each release. `continual` pays it once for a table that grows. How
    often a study runs each cell is `repeats`."""
    horizon: int | None = Field(None, ge=1, le=36_500)
    """For `continual`: how many nights the one charge covers, as in `horizon: 365`."""
    row_id: Label | None = None
    """For `continual`: the id column that names a row for good, as in `row_id: visit_id`."""
    publish: Publishing = AT_ONCE
    """What a release must pass before `latest` points to it."""

    @classmethod
    def conflicts(cls, content: Mapping[str, Any]) -> Iterator[Problem]:
        is_continual = content.get("repeat") == "continual"
        for key in "horizon", "row_id":
            if is_continual and content.get(key) is None:
                yield (key,), "missing; `repeat: continual` needs it."
            if not is_continual and content.get(key) is not None:
                yield (key,), "is for `repeat: continual` alone. Add that, or remove this key."
        match content:
            case {"publish": {"quality": {"prediction": str()}}} if not content.get("target"):
                yield ("target",), "missing; a gate on prediction needs a column to predict."

    @property
    def calendar(self) -> Calendar | None:
        return Calendar(self.schedule, self.timezone) if self.schedule else None

    @property
    def study_out(self) -> Path:
        """Where its study goes if it is served or scheduled, since `out` then takes releases."""
        return self.out.with_name(f"{self.out.name}-study")

    @classmethod
    def load(cls, path: Path | str, **overrides: object) -> Self:
        """Read a job file. An override that is not None replaces the file's key."""
        path = Path(path)
        keys = ("data", "schema", "out", "holdout")
        content = located(path, {"name": path.stem} | read_yaml(path), keys)
        return cls.parse(content | given(overrides), str(path))


def located(job: Path, content: dict[str, Any], keys: Iterable[str]) -> dict[str, Any]:
    """The content, with the paths under these keys taken from the job file's folder."""
    written = (key for key in keys if isinstance(content.get(key), str))
    return content | {key: _beside(job, key, content[key]) for key in written}


def _beside(job: Path, key: str, written: str) -> Path:
    refuse_url(written)
    try:
        return (job.parent / Path(written).expanduser()).resolve()
    except (RuntimeError, ValueError):  # an unknown user's home, a loop of links, or a NUL
        raise InputError(f"{job}: {key}: is not a path that can exist. Correct it.") from None


def refuse_url(path: Path | str) -> None:
    """Messages show paths, and a URL given as one may hold a password."""
    if may_hold_password(str(path)):
        raise InputError(
            "A URL is not a path. Keep a database's URL in an environment variable, and write "
            "`data: {url_env: NAME, query: SQL}` in a job file."
        )


def check_target(target: str | None, schema: Schema) -> None:
    if target is not None and target not in schema.modelled:
        cure = suggest(target, schema.modelled)
        raise InputError(f"target: '{target}' is not a column to synthesize. {cure}")


def given(options: Mapping[str, object]) -> dict[str, Any]:
    """The options that the caller set."""
    return {key: value for key, value in options.items() if value is not None}
