"""The ledger outside its database: backups, and the export for auditors."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

import sqlalchemy as sql

from synthflow.errors import InputError
from synthflow.ledger import book, decisions
from synthflow.ledger.account import Account
from synthflow.ledger.database import SQLite, is_at_hand, transaction
from synthflow.ledger.home import home
from synthflow.ledger.tables import CONTENT, accounts
from synthflow.public.folders import exists, new_file

EXPORT_FORMAT = 1

Content = dict[sql.Table, list[dict[str, Any]]]


def export() -> dict[str, Any]:
    """All that it takes to redo the ledger's arithmetic, and nothing of any patient."""
    with transaction() as connection:
        found = [book.existing(connection, name) for name in book.names(connection)]
        return {"format": EXPORT_FORMAT, "accounts": [_entry(connection, each) for each in found]}


def back_up(file: Path) -> None:
    """Copy the ledger, as of one moment, to a new SQLite file."""
    if not is_at_hand():
        raise InputError(f"There is no ledger in {home()} to back up. Check SYNTHFLOW_HOME.")
    if exists(file):
        raise InputError(f"{file} already exists. Name a new file.")
    with (
        new_file(file, mode=0o600) as staged,
        transaction() as ledger,
        transaction(SQLite(staged)) as backup,
    ):
        _fill(backup, _content(ledger))


def restore(file: Path) -> None:
    """Fill an empty ledger from a backup, which may be of an older format."""
    with tempfile.TemporaryDirectory(dir=home()) as scratch:
        try:
            copy = Path(shutil.copyfile(file, Path(scratch, file.name)))  # opening migrates it
        except OSError as error:
            raise InputError(f"Cannot read {file}: {error.strerror}. Check the path.") from None
        with transaction(SQLite(copy)) as backup:
            content = _content(backup)
    if not content[accounts]:
        raise InputError(f"{file} holds no account. Is it the backup that you meant?")
    with transaction() as ledger:
        if book.names(ledger):
            raise InputError(
                "The ledger already has accounts, and restoring over them would forget charges. "
                "Restore into a new database, or a new SYNTHFLOW_HOME."
            )
        _fill(ledger, content)


def _content(connection: sql.Connection) -> Content:
    """Rows in order but without their numbers, which the next database gives out itself."""

    def rows(table: sql.Table) -> list[dict[str, Any]]:
        columns = [column for column in table.columns if column.name != "number"]
        query = sql.select(*columns).order_by(*table.primary_key)
        return [dict(row) for row in connection.execute(query).mappings()]

    return {table: rows(table) for table in CONTENT}


def _fill(connection: sql.Connection, content: Content) -> None:
    for table, rows in content.items():
        for row in rows:
            connection.execute(table.insert(), row)


def _entry(connection: sql.Connection, account: Account) -> dict[str, Any]:
    decided = decisions.recorded(connection, account.name)
    return account.balance().model_dump(mode="json") | {
        "renyi_order": account.renyi_order,
        "capacity": account.capacity,
        "spent": account.spent,
        "charges": [
            charge.model_dump(mode="json")
            | {"divergence": cost.curve[account.renyi_order], "threshold_delta": cost.delta}
            for charge, cost in account.history
        ],
        "decisions": [decision.model_dump(mode="json") for decision in decided],
    }
