"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from synthflow.errors import InputError

schema = Option("--schema", help="The schema's YAML file.", show_default=False)
epsilon = Option("--epsilon", help="The privacy loss to spend. Less is more private.")

Table = Annotated[Path, Argument(help="The real table: a file, or a pattern in quotes.")]
Delta = Annotated[float | None, Option(help="The chance that ε fails.", show_default="1e-6")]
Device = Annotated[
    Literal["auto", "cpu", "cuda"] | None, Option(help="Where to fit.", show_default="auto")
]
OnInvalid = Annotated[
    Literal["stop", "repair"] | None,
    Option(help="What a cell that cannot be read does to the run.", show_default="stop"),
]
Scheduler = Annotated[
    str | None, Option(help="A Dask scheduler whose workers read and count the table's files.")
]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="A setting of the synthesizer. May be repeated."),
]
Where = Annotated[
    list[str] | None,
    Option(
        metavar="COLUMN=VALUE",
        help="Only rows with this value, in a range such as 65..80, or with a gap if it is empty. "
        "Repeat it for another column, or for another value of the same one.",
    ),
]


def key_values(pairs: list[str] | None) -> dict[str, str]:
    return {key: values[-1] for key, values in choices(pairs).items()}


def choices(pairs: list[str] | None) -> dict[str, list[str]]:
    """Every value that each key was given."""
    if wrong := [pair for pair in pairs or [] if "=" not in pair]:
        raise InputError(f"'{wrong[0]}' has no value. Write it as KEY=VALUE.")
    given: dict[str, list[str]] = {}
    for key, value in (pair.split("=", 1) for pair in pairs or []):
        given.setdefault(key, []).append(value)
    return given
