"""Transactions on the ledger that exclude each other, across processes and hosts."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import sqlalchemy as sql

from synthflow.errors import InputError, RunError
from synthflow.ledger.home import home
from synthflow.ledger.tables import migrate

URL_VARIABLE = "SYNTHFLOW_LEDGER_URL"
MOVED_MARK = "ledger.on-postgresql"
LOCK_WAIT_SECONDS = 60
CONNECT_SECONDS = 30


@dataclass(frozen=True)
class SQLite:
    path: Path

    # EXTRA also syncs the folder, so that a power cut cannot undo a charge.
    opening = ("PRAGMA synchronous = EXTRA", "BEGIN IMMEDIATE")

    def engine(self) -> sql.Engine:
        if not self.path.exists():
            self.path.touch(mode=0o600)
        url = sql.URL.create("sqlite", database=str(self.path))
        options = {"timeout": LOCK_WAIT_SECONDS, "isolation_level": None}
        return sql.create_engine(url, poolclass=sql.NullPool, connect_args=options)

    def failure(self, cause: BaseException) -> RunError:
        cure = "Check the disk and the file's permissions, or restore it from a backup."
        return RunError(f"Cannot use the ledger {self.path}: {cause}. {cure}")


@dataclass(frozen=True)
class PostgreSQL:
    url: str = field(repr=False)

    opening = (
        # A stricter level would take its snapshot before the lock, and miss the last charge.
        "SET TRANSACTION ISOLATION LEVEL READ COMMITTED",
        "SELECT set_config('synchronous_commit', 'on', true) "
        "WHERE current_setting('synchronous_commit') = 'off'",
        f"SET LOCAL lock_timeout = '{LOCK_WAIT_SECONDS}s'",
        # A host that vanishes while it holds the lock must not stop the others for good.
        f"SET LOCAL idle_in_transaction_session_timeout = '{LOCK_WAIT_SECONDS}s'",
        f"SELECT pg_advisory_xact_lock({int.from_bytes(b'synthflo')})",
    )

    def engine(self) -> sql.Engine:
        import psycopg

        def connect() -> Any:
            return psycopg.connect(self.url, connect_timeout=CONNECT_SECONDS)

        return sql.create_engine("postgresql+psycopg://", poolclass=sql.NullPool, creator=connect)

    def failure(self, cause: BaseException) -> RunError:
        """The driver's text is withheld: it quotes a malformed URL, password and all."""
        return RunError(
            f"Cannot use the ledger at ${URL_VARIABLE} ({type(cause).__name__}). Check that the "
            "server runs and has room, and the URL's host, database, user and password."
        )


def configured() -> SQLite | PostgreSQL:
    if not (url := os.environ.get(URL_VARIABLE, "").strip()):
        if (mark := home() / MOVED_MARK).exists():
            raise InputError(
                f"This host's ledger is on PostgreSQL, and a second one would hide the total. Set "
                f"${URL_VARIABLE}. To go back to SQLite, remove {mark} and restore a backup."
            )
        return SQLite(home() / "ledger.sqlite")
    scheme, _, address = url.partition("://")
    if scheme.partition("+")[0] not in ("postgres", "postgresql"):
        raise InputError(
            f"${URL_VARIABLE} is no PostgreSQL URL. Write "
            "`postgresql://USER:PASSWORD@HOST/DATABASE`, or unset it to use SQLite."
        )
    return PostgreSQL(f"postgresql://{address}")


def is_at_hand() -> bool:
    """Whether there is a ledger to ask. A transaction would start an empty one."""
    database = configured()
    return isinstance(database, PostgreSQL) or database.path.exists()


@contextmanager
def transaction(database: SQLite | PostgreSQL | None = None) -> Iterator[sql.Connection]:
    """Hold the ledger's write lock. Leaving without an error commits durably."""
    database = database or configured()
    try:
        with database.engine().begin() as connection:
            for statement in database.opening:
                connection.exec_driver_sql(statement)
            migrate(connection)
            yield connection
        if isinstance(database, PostgreSQL):
            (home() / MOVED_MARK).touch()
    except (sql.exc.DBAPIError, OSError, UnicodeError) as error:
        raise database.failure(getattr(error, "orig", None) or error) from None
