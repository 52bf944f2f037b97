"""The ledger's tables, and the steps that bring an older ledger up to them."""

from collections.abc import Callable

import sqlalchemy as sql

from synthflow.errors import RunError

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

decisions = sql.Table(
    "decisions",
    _tables,
    sql.Column("number", sql.Integer, primary_key=True),
    sql.Column("account", sql.Text, sql.ForeignKey(accounts.c.name), nullable=False),
    sql.Column("time", sql.Text, nullable=False),
    sql.Column("action", sql.Text, nullable=False),
    sql.Column("subject", sql.Text, nullable=False),
)

opt_outs = sql.Table(
    "opt_outs",
    _tables,
    sql.Column("account", sql.Text, sql.ForeignKey(accounts.c.name), primary_key=True),
    sql.Column("patient", sql.Text, primary_key=True),
)

seals = sql.Table(
    "seals",
    _tables,
    sql.Column("account", sql.Text, sql.ForeignKey(accounts.c.name), primary_key=True),
    sql.Column("job", sql.Text, primary_key=True),
    sql.Column("night", sql.Integer, primary_key=True),
    sql.Column("seal", sql.Text, nullable=False),
)

CONTENT = (accounts, charges, decisions, opt_outs, seals)
"""A table comes after those that it refers to."""

MIGRATIONS: tuple[Callable[[sql.Connection], None], ...] = (
    lambda connection: _tables.create_all(
        connection, [versions, accounts, charges, decisions, opt_outs, seals]
    ),
)
"""Step n takes a ledger from format n − 1 to n. Add steps; never change what one does."""

FORMAT = len(MIGRATIONS)


def migrate(connection: sql.Connection) -> None:
    """Runs inside the caller's transaction, so an upgrade is whole or absent."""
    reached = 0
    if sql.inspect(connection).has_table(versions.name):
        reached = connection.execute(sql.func.max(versions.c.format).select()).scalar_one()
    if reached > FORMAT:
        raise RunError("A newer synthflow wrote this ledger. Upgrade to use it.")
    for number, step in enumerate(MIGRATIONS[reached:], start=reached + 1):
        step(connection)
        connection.execute(versions.insert().values(format=number))
