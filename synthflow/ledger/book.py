"""Reading and charging the ledger's accounts."""

import logging
import secrets
from dataclasses import dataclass, replace
from datetime import UTC, datetime

import sqlalchemy as sql

from synthflow.errors import InputError, RunError
from synthflow.ledger import decisions
from synthflow.ledger.account import Account
from synthflow.ledger.database import transaction
from synthflow.ledger.tables import accounts, charges
from synthflow.public import accounting
from synthflow.public.accounting import Cost, Epsilon
from synthflow.public.guarantee import Balance, Charge
from synthflow.public.schema import CategoryColumn, Schema
from synthflow.public.spec import Spec
from synthflow.public.text import fold, suggest

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Bill:
    """What a run asks to spend: one or more tiers, under one charge."""

    schema: Schema
    epsilons: tuple[float, ...]
    delta: float
    purpose: str
    key: str
    """Buys one draw of noise: the ledger takes no second charge under it."""

    @property
    def threshold_delta(self) -> float:
        """What each tier may spend on finding the labels that the schema leaves out."""
        columns = self.schema.open_columns.values()
        uses_thresholds = any(isinstance(column, CategoryColumn) for column in columns)
        return accounting.threshold_delta(self.delta) * uses_thresholds

    def highest_order(self, account: Account) -> float:
        """The run must keep to its ρ at the orders that its own ε and the cap rest on."""
        return max(accounting.best_order(min(self.epsilons), self.delta), account.renyi_order)

    def cost(self, account: Account) -> Cost:
        rho = sum(accounting.largest_rho(epsilon, self.delta) for epsilon in self.epsilons)
        thresholds = self.threshold_delta * len(self.epsilons)
        return Cost.line(rho, self.highest_order(account), thresholds)


@dataclass(frozen=True)
class Receipt:
    charge: Charge
    highest_order: float
    balance: Balance


def ensure_affordable(bill: Bill) -> None:
    """Refuse early what `charge` would refuse. Writes nothing."""
    with transaction() as connection:
        _admitting(connection, bill)


def charge(bill: Bill) -> Receipt:
    """Check the cap and record the charge, in one transaction. There are no refunds."""
    with transaction() as connection:
        account = _admitting(connection, bill)
        cost = bill.cost(account)
        entry = Charge(
            id=new_charge_id(),
            time=now(),
            epsilon=_rounded_up(cost.epsilon(bill.delta), bill),
            purpose=bill.purpose,
        )
        _save(connection, account)
        connection.execute(
            charges.insert().values(
                **entry.model_dump(mode="json"),
                key=bill.key,
                account=account.name,
                curve=list(cost.curve.items()),
                threshold_delta=cost.delta,
            )
        )
    if bill.schema.lifetime_epsilon > account.cap:
        log.warning(
            "The cap of account '%s' stays at ε = %g: only `synthflow budget set` raises it.",
            account.name,
            account.cap,
        )
    charged = replace(account, history=(*account.history, (entry, cost)))
    return Receipt(entry, bill.highest_order(account), charged.balance())


def charge_ids() -> dict[str, str]:
    """The id of every charge, by its key."""
    with transaction() as connection:
        rows = connection.execute(sql.select(charges.c.key, charges.c.id))
        return {row.key: row.id for row in rows}


def balances(name: str | None = None) -> list[Balance]:
    """Every account, or the one with this name."""
    with transaction() as connection:
        wanted = names(connection) if name is None else [name]
        return [existing(connection, each).balance() for each in wanted]


def room_for(bill: Bill) -> int:
    """How many runs like this one the account can still pay for."""
    with transaction() as connection:
        account = _stored(connection, bill.schema).serving(bill.schema, bill.delta)
    return account.room_for(bill.cost(account))


def decide(name: str, action: decisions.Action, release_id: str) -> None:
    with transaction() as connection:
        decisions.record(connection, existing(connection, name).name, action, release_id)


class _Cap(Spec):
    epsilon: Epsilon
    """The cap on all of the account's releases together."""


def set_cap(name: str, epsilon: float) -> Balance:
    """Change an account's lifetime ε, or open an account with it."""
    cap = _Cap.parse({"epsilon": epsilon}).epsilon
    with transaction() as connection:
        account = (find(connection, name) or Account.opened(name, cap)).with_cap(cap)
        if account.spent > account.capacity:
            raise InputError(
                f"Account '{name}' cannot promise a lifetime ε of {cap:g}, given what it has spent "
                "and the cap under which it was first charged. "
                f"The lowest true cap is {cap + account.spent - account.capacity + 5e-4:.3f}."
            )
        _save(connection, account)
        decisions.record(connection, account.name, "set cap", f"{cap:g}")
    return account.balance()


def new_charge_id() -> str:
    return secrets.token_hex(8)


def now() -> datetime:
    return datetime.now(UTC)


def _rounded_up(epsilon: float, bill: Bill) -> float:
    return bill.epsilons[0] if len(bill.epsilons) == 1 else round(epsilon + 5e-5, 4)


def _admitting(connection: sql.Connection, bill: Bill) -> Account:
    if connection.scalar(sql.select(charges.c.id).where(charges.c.key == bill.key)):
        raise RunError(
            "This run was charged before and left no output, and a charge buys one draw of "
            "noise. Start a new run, which pays again."
        )
    stored = _stored(connection, bill.schema)
    account = stored.serving(bill.schema, bill.delta)
    account.admit(bill.cost(account), just_lowered=account.cap < stored.cap)
    return account


def _stored(connection: sql.Connection, schema: Schema) -> Account:
    return find(connection, schema.name) or Account.opened(schema.name, schema.lifetime_epsilon)


def existing(connection: sql.Connection, name: str) -> Account:
    if account := find(connection, name):
        return account
    known = names(connection)
    cure = suggest(name, known) if known else "The first fit or release opens one."
    raise InputError(f"The ledger has no account '{name}'. {cure}")


def names(connection: sql.Connection) -> list[str]:
    return list(connection.scalars(sql.select(accounts.c.name).order_by(accounts.c.name)))


def find(connection: sql.Connection, name: str) -> Account | None:
    """Names that look alike are one account: a second one would hide the patients' total."""
    name = next((each for each in names(connection) if fold(each) == fold(name)), name)
    found = connection.execute(accounts.select().where(accounts.c.name == name)).mappings().first()
    rows = connection.execute(
        charges.select().where(charges.c.account == name).order_by(charges.c.number)
    )
    history = tuple(
        (
            Charge.model_validate(row, from_attributes=True),
            Cost(dict(row.curve), row.threshold_delta),
        )
        for row in rows
    )
    return Account(**found, history=history) if found else None


def _save(connection: sql.Connection, account: Account) -> None:
    row = {column.name: getattr(account, column.name) for column in accounts.columns}
    if connection.execute(accounts.update().where(accounts.c.name == account.name), row).rowcount:
        return
    connection.execute(accounts.insert(), row)
    log.warning(
        "Opened account '%s' with a lifetime ε of %g. Use this name for every table of these "
        "patients: a second name would hide their total.",
        account.name,
        account.cap,
    )
