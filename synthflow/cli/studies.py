"""`synthflow study` and `synthflow evaluate`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, echo

import synthflow
from synthflow.cli import messages, options
from synthflow.progress import console
from synthflow.public.text import counted

if TYPE_CHECKING:
    from synthflow.public.studies.runs import Listed


def study(
    job: Annotated[Path, Argument(help="A job's YAML file.")],
    dry_run: Annotated[bool, Option("--dry-run", help="Check the job and list its cells.")] = False,
    out: Annotated[Path | None, Option(help="Replaces the job's folder.")] = None,
    workers: Annotated[
        int | None, Option(help="How many local processes.", show_default="one for each core")
    ] = None,
    scheduler: Annotated[str | None, Option(help="A Dask scheduler to run the cells on.")] = None,
    device: options.Device = None,
    on_invalid: options.OnInvalid = None,
) -> None:
    """Compare synthesizers and values of ε. Confidential; it charges nothing."""
    keys = {"workers": workers, "scheduler": scheduler, "device": device, "on_invalid": on_invalid}
    if dry_run:
        _list(synthflow.study(job, dry_run=True, out=out, **keys))
    else:
        _announce(synthflow.study(job, dry_run=False, out=out, **keys))


def evaluate(
    real: options.Table,
    synthetic: Annotated[list[Path], Argument(help="A synthetic table, or one for each repeat.")],
    schema: Annotated[Path, options.schema],
    out: Annotated[Path, Option(help="The folder that takes the figures.")],
    holdout: Annotated[
        Path | None, Option(help="Other patients, for predictions and attacks.")
    ] = None,
    target: Annotated[str | None, Option(help="The column to predict.")] = None,
    on_invalid: options.OnInvalid = None,
) -> None:
    """Score a synthetic table, whoever made it. Confidential; it charges nothing."""
    _announce(
        synthflow.evaluate(
            real,
            [*synthetic],
            schema,
            out=out,
            holdout=holdout,
            target=target,
            on_invalid=on_invalid or "stop",
        )
    )


def _announce(done: synthflow.Study) -> None:
    console.print(
        f"CONFIDENTIAL: {done.folder} holds exact figures from real rows. Do not share it."
    )
    echo(done.report)


def _list(cells: Sequence[Listed]) -> None:
    messages.table(
        ["synthesizer", "params", "state", "ε", "size", "repeat"],
        (
            [
                cell.synthesizer,
                cell.params_text,
                "finished" if finished else "to run",
                "none" if cell.epsilon is None else f"{cell.epsilon:g}",
                f"{cell.size:,}",
                str(cell.repeat),
            ]
            for cell, finished in cells
        ),
        text_columns=3,
    )
    to_run = sum(not finished for _, finished in cells)
    console.print(f"{counted(len(cells), 'cell')}, {to_run:,} to run. Nothing was run or written.")
