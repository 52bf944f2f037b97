"""`synthflow budget`."""

import json
from typing import Annotated

from typer import Argument, Option, echo

import synthflow
from synthflow.cli import messages
from synthflow.errors import InputError
from synthflow.progress import console


def budget(
    words: Annotated[
        list[str] | None,
        Argument(metavar="[NAME] | set NAME", help="An account: a schema's `name`."),
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    epsilon: Annotated[float | None, Option(help="With `set`: the new lifetime ε.")] = None,
) -> None:
    """Show what each account has spent, or change a cap with `budget set NAME --epsilon E`."""
    match words or [], epsilon:
        case [], None:
            balances = synthflow.budget()
        case [name], None:
            balances = [synthflow.budget(name)]
        case ["set", name], float(cap):
            balances = [synthflow.set_budget(name, cap)]
        case _:
            raise InputError("Write `budget`, `budget NAME` or `budget set NAME --epsilon E`.")
    if as_json:
        content = [balance.model_dump(mode="json") for balance in balances]
        echo(json.dumps(content[0] if words else content, indent=2))
    elif not balances:
        console.print("The ledger has no account yet. The first fit or release opens one.")
    else:
        messages.balances(balances, with_charges=bool(words))
