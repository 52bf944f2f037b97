"""What curators decided about an account: its cap, and which releases stand."""

from datetime import UTC, datetime
from typing import Literal

import sqlalchemy as sql

from synthflow.ledger.tables import decisions
from synthflow.public.guarantee import Record

Action = Literal["set cap", "approve", "withdraw"]


class Decision(Record):
    time: datetime
    action: Action
    subject: str
    """The new cap, or a release's id."""


def record(connection: sql.Connection, account: str, action: Action, subject: str) -> None:
    decision = Decision(time=datetime.now(UTC), action=action, subject=subject)
    connection.execute(decisions.insert(), decision.model_dump(mode="json") | {"account": account})


def recorded(connection: sql.Connection, account: str) -> list[Decision]:
    """Oldest first."""
    query = decisions.select().where(decisions.c.account == account).order_by(decisions.c.number)
    return [Decision.model_validate(row, from_attributes=True) for row in connection.execute(query)]
