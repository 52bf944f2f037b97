"""`synthflow schema`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer, echo

import synthflow
from synthflow.progress import console

app = Typer(
    help="Start a schema. It is printed as YAML, for you to complete.", no_args_is_help=True
)


@app.command()
def draft(
    data: Annotated[Path, Argument(help="The real table, or a job file that names it.")],
) -> None:
    """Guess each column's type. It takes no bound or label from the rows, and charges nothing."""
    _print(synthflow.draft_schema(data))


@app.command("import")
def import_(
    file: Annotated[Path, Argument(help="From SDV, SmartNoise, Frictionless or REDCap.")],
    table: Annotated[str | None, Option(help="Which table, if the file has several.")] = None,
) -> None:
    """Convert another tool's description of a table."""
    _print(synthflow.import_schema(file, table))


def _print(schema: str) -> None:
    echo(schema.encode(), nl=False)  # UTF-8, whatever the terminal's encoding
    console.print("Complete it from the codebook, then run `synthflow check`.")
