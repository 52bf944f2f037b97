"""`synthflow tools`."""

import sys
from typing import Annotated

from typer import Argument, Option, Typer, confirm

from synthflow.cli import messages
from synthflow.progress import console

app = Typer(help="The original tools that a study can run as baselines.", no_args_is_help=True)


@app.command("list")
def list_tools() -> None:
    """Show each tool, its licence, and whether it is installed."""
    from synthflow.confidential.study.originals.environments import is_installed
    from synthflow.public.originals import ORIGINALS

    rows = (
        [name, each.privacy, each.tool.name, each.tool.licence, _yes_no(is_installed(each.tool))]
        for name, each in ORIGINALS.items()
    )
    messages.table(["synthesizer", "ε", "tool", "licence", "installed"], rows, text_columns=5)


@app.command()
def install(
    name: Annotated[str, Argument(help="smartnoise, sdv or gretel.")],
    yes: Annotated[bool, Option("--yes", help="Accept the licence without being asked.")] = False,
    python: Annotated[
        str, Option(help="The Python to build on.", show_default="this one")
    ] = sys.executable,
) -> None:
    """Show a tool's licence, ask, and install it in an environment of its own."""
    from synthflow.confidential.study.originals import environments
    from synthflow.public.originals import find_tool

    tool = find_tool(name)
    console.print(f"{tool.package} is under the licence: {tool.licence}.\n{tool.terms}")
    console.print("It is others' code, and a study that names it will hand it real rows.")
    if not yes:
        confirm("Accept the licence and install it?", abort=True, err=True)
    with console.status("Installing, which takes some minutes"):
        environments.install(tool, python)
    console.print(f"Installed {tool.package}. `synthflow tools list` names its synthesizers.")


def _yes_no(answer: bool) -> str:
    return "yes" if answer else "no"
