"""The commands that keep releases going: serving, publishing and opting out."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

import synthflow
from synthflow.progress import console
from synthflow.public.text import counted

Folder = Annotated[Path, Argument(help="A release's folder.")]


def serve(
    jobs: Annotated[list[Path], Argument(help="Job files.")],
    port: Annotated[int, Option(help="For the server, unless PREFECT_API_URL names one.")] = 4200,
) -> None:
    """Serve jobs as the Prefect deployments release/NAME, study/NAME and train/NAME."""
    synthflow.serve(*jobs, port=port)


def approve(release: Folder) -> None:
    """Publish a release that was held. Prints its report's path."""
    echo(synthflow.approve(release).report)


def withdraw(release: Folder) -> None:
    """Take a release out of `latest` and the index. Its charge stands."""
    withdrawn = synthflow.withdraw(release)
    console.print(f"Withdrawn, and kept in {withdrawn.folder}. Copies elsewhere are not recalled.")


def verify(release: Folder) -> None:
    """Check the files of a release or a trained model, and its charge if the ledger is at hand."""
    found = synthflow.verify(release)
    manifest = found.manifest
    echo(f"All {counted(len(manifest.files), 'file')} match the manifest.")
    if found.charge:
        echo(f"Account '{manifest.account}' was charged ε = {found.charge.epsilon:g} for it.")
    else:
        echo(f"The charge was not checked: no ledger here has the account '{manifest.account}'.")


def opt_out(
    account: Annotated[str, Argument(help="An account: a schema's `name`.")],
    ids: Annotated[Path, Argument(help="A text file with one patient's id on each line.")],
) -> None:
    """Leave patients out of every later fit and release of an account."""
    synthflow.opt_out(account, ids)
    console.print(f"No later fit or release of '{account}' will read these patients' rows.")
