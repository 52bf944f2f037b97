"""Results as the terminal shows them. Tables and paths go to standard output."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from shlex import quote
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Column, Table
from typer import echo

import synthflow
from synthflow.progress import console
from synthflow.public.text import counted

if TYPE_CHECKING:
    from synthflow.confidential.check import Findings
    from synthflow.public.guarantee import Balance


def released(release: synthflow.Release) -> None:
    manifest = release.manifest
    console.print(f"Released {counted(manifest.rows, 'row')} at ε = {manifest.epsilon:g}.")
    if release.state == "held":
        console.print(f"It is held. To publish it: synthflow approve {quote(str(release.folder))}")
    console.print(balance_line(synthflow.budget(manifest.account)))
    echo(release.report)


def balance_line(balance: Balance) -> str:
    return (
        f"Account '{balance.name}' has used {balance.share_used:.1%} of its lifetime ε of "
        f"{balance.lifetime_epsilon:g}: room for {_room(balance)}."
    )


def balances(accounts: Sequence[Balance], with_charges: bool) -> None:
    table(
        ["account", "protects", "lifetime ε", "δ", "charges", "used", "room for"],
        [
            [
                each.name,
                each.unit or "",
                f"{each.lifetime_epsilon:g}",
                f"{each.delta:g}",
                str(len(each.charges)),
                f"{each.share_used:.1%}",
                _room(each),
            ]
            for each in accounts
        ],
    )
    charges = [charge for each in accounts for charge in each.charges]
    if with_charges and charges:
        rows = ([c.id, c.purpose, f"{c.time:%Y-%m-%d %H:%M:%S}", f"{c.epsilon:g}"] for c in charges)
        table(["charge", "for", "time (UTC)", "ε"], rows)


def findings(found: Findings) -> None:
    echo("CONFIDENTIAL: these are exact counts of real rows. Nothing was charged.")
    echo(f"{counted(found.rows, 'row')} of {counted(found.patients, 'patient')}.")
    if found.over_max_rows:
        echo(f"max_rows leaves out {counted(found.over_max_rows, 'row')}.")
    if found.left_out:
        echo(f"A repair would leave out {counted(found.left_out, 'row')}.")
    table(
        ["column", "type", "read as", "gaps", "clamped", "against rules", "invalid"],
        (
            [c.name, c.type, c.read_as]
            + [f"{count:,}" for count in (c.gaps, c.clamped, c.against_rules, c.invalid)]
            for c in found.columns
        ),
        text_columns=3,
    )
    for line in found.forecast:
        echo(line)


def table(header: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int = 2) -> None:
    """Print a table whose first columns hold text and whose others hold figures."""
    columns = [
        Column(name, justify="left" if place < text_columns else "right", overflow="fold")
        for place, name in enumerate(header)
    ]
    shown = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for row in rows:
        shown.add_row(*row)
    output = Console(markup=False, emoji=False, highlight=False)
    output.width = output.width if output.is_terminal else 1000
    output.print(shown)


def _room(balance: Balance) -> str:
    return f"{balance.releases_left:,} more at ε = {balance.releases_left_epsilon:g}"
