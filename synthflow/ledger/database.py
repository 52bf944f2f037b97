"""The ledger's tables, and transactions that exclude each other across processes."""

from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sql

from synthflow.errors import RunError
from synthflow.ledger.home import home

FORMAT = 1
LOCK_WAIT_SECONDS = 60

_tables = sql.MetaData()

versions = sql.Table("versions", _tables, sql.Column("format", sql.Integer, primary_key=True))

accounts = sql.Table(
    "accounts",
    _tables,
    sql.Column("name", sql.Text, primary_key=True),
    sql.Column("cap", sql.Double, nullable=False),
    sql.Column("schema_cap", sql.Double),
    sql.Column("delta", sql.Double, nullable=False),
    sql.Column("renyi_order", sql.Double, nullable=False),
    sql.Column("unit", sql.Text),
)

charges = sql.Table(
    "charges",
    _tables,
    sql.Column("number", sql.Integer, primary_key=True),
    sql.Column("id", sql.Text, nullable=False, unique=True),
    sql.Column("key", sql.Text, nullable=False, unique=True),
    sql.Column("account", sql.Text, sql.ForeignKey(accounts.c.name), nullable=False, index=True),
    sql.Column("time", sql.Text, nullable=False),
    sql.Column("purpose", sql.Text, nullable=False),
    sql.Column("epsilon", sql.Double, nullable=False),
    sql.Column("curve", sql.JSON, nullable=False),
    sql.Column("threshold_delta", sql.Double, nullable=False),
)


@contextmanager
def transaction() -> Iterator[sql.Connection]:
    """Hold the ledger's write lock. Leaving without an error commits durably."""
    path = home() / "ledger.sqlite"
    engine = sql.create_engine(
        sql.URL.create("sqlite", database=str(path)),
        poolclass=sql.NullPool,
        connect_args={"timeout": LOCK_WAIT_SECONDS, "isolation_level": None},
    )
    try:
        if not path.exists():
            path.touch(mode=0o600)
        with engine.begin() as connection:
            # EXTRA also syncs the folder, so that a power cut cannot undo a charge.
            connection.exec_driver_sql("PRAGMA synchronous = EXTRA")
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            _prepare(connection)
            yield connection
    except (sql.exc.DBAPIError, OSError) as error:
        cause = getattr(error, "orig", None) or error
        cure = "Check the disk and the file's permissions, or restore it from a backup."
        raise RunError(f"Cannot use the ledger {path}: {cause}. {cure}") from None


def _prepare(connection: sql.Connection) -> None:
    if not sql.inspect(connection).has_table(versions.name):
        _tables.create_all(connection)
        connection.execute(versions.insert().values(format=FORMAT))
    if connection.execute(sql.func.max(versions.c.format).select()).scalar_one() > FORMAT:
        raise RunError("A newer synthflow wrote this ledger. Upgrade to use it.")
