"""The ledger as a witness: which state of a continual job each of its nights ended in.

A seal is a random name for one draw of a night's noise. Only a sealed draw is published from, and
a night takes one seal, so a state from an old backup, or a copy on another host, gets no second.
"""

import sqlalchemy as sql

from synthflow.ledger import book
from synthflow.ledger.database import transaction
from synthflow.ledger.tables import seals


def has_any(account: str, job: str) -> bool:
    with transaction() as connection:
        found = book.find(connection, account)
        return found is not None and _newest(connection, found.name, job) is not None


def witness(account: str, job: str, night: int, seal: str, earlier: tuple[str, ...]) -> bool:
    """Record the seal if it follows on the job's newest. Says whether it is now the newest.

    `earlier` holds the seals that its state was built on.
    """
    with transaction() as connection:
        name = book.existing(connection, account).name
        newest = _newest(connection, name, job)
        if newest is not None and (newest[0] >= night or newest[1] not in earlier):
            return newest == (night, seal)
        connection.execute(seals.insert().values(account=name, job=job, night=night, seal=seal))
        return True


def _newest(connection: sql.Connection, account: str, job: str) -> tuple[int, str] | None:
    query = seals.select().where(seals.c.account == account, seals.c.job == job)
    row = connection.execute(query.order_by(seals.c.night.desc()).limit(1)).first()
    return None if row is None else (row.night, row.seal)
