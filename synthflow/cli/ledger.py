"""`synthflow ledger`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Typer, echo

import synthflow
from synthflow.progress import console

app = Typer(help="Export, back up or restore the ledger.", no_args_is_help=True)


@app.command()
def export() -> None:
    """Print every account, charge and decision as JSON, for an auditor."""
    echo(json.dumps(synthflow.export_ledger(), indent=2))


@app.command()
def backup(file: Annotated[Path, Argument(help="A new file.")]) -> None:
    """Copy the ledger to a SQLite file. It is safe while runs go on."""
    synthflow.back_up_ledger(file)
    console.print(f"Backed up to {file}. It holds any opt-outs' ids, so keep it confidential.")


@app.command()
def restore(file: Annotated[Path, Argument(help="A backup.")]) -> None:
    """Fill an empty ledger, on SQLite or PostgreSQL, from a backup."""
    synthflow.restore_ledger(file)
    console.print("Restored. Charges made since the backup are not in it.")
