"""An account as a Rényi filter: the rules of charging, apart from where charges are kept."""

import math
import shlex
from dataclasses import dataclass, replace
from typing import Self

from synthflow.errors import BudgetError, InputError
from synthflow.public import accounting
from synthflow.public.accounting import Cost
from synthflow.public.guarantee import Balance, Charge
from synthflow.public.schema import Schema
from synthflow.public.text import fold_name


@dataclass(frozen=True)
class Account:
    """Users choose each ε after seeing earlier releases, so the order is fixed in advance.

    The best order in hindsight would give a lower total, but not a valid one.
    """

    name: str
    cap: float
    delta: float
    renyi_order: float
    unit: str | None = None
    schema_cap: float | None = None
    """The schema's `lifetime_epsilon` when last seen, to notice the curator lowering it."""
    history: tuple[tuple[Charge, Cost], ...] = ()

    @classmethod
    def opened(cls, name: str, cap: float, delta: float = accounting.DEFAULT_DELTA) -> Self:
        return cls(name, cap, delta, accounting.best_order(cap, delta))

    def serving(self, schema: Schema, delta: float) -> Self:
        """The account as it applies to a run with this schema and δ."""
        unit = "row" if schema.patient is None else f"patient: {fold_name(schema.patient)}"
        if self.history and unit != self.unit:
            raise InputError(
                f"Account '{self.name}' has charges for the unit `{self.unit}`, but the schema "
                f"says `{unit}`. The two cannot be added up. Restore the schema's unit."
            )
        if self.history and delta != self.delta:
            raise InputError(
                f"Account '{self.name}' has charges at δ = {self.delta:g}, but this run asks for "
                f"{delta:g}. An account has one δ. Use delta {self.delta:g}."
            )
        lowered = schema.lifetime_epsilon < (self.schema_cap or 0)
        cap = min(self.cap, schema.lifetime_epsilon) if lowered else self.cap
        account = replace(self, unit=unit, delta=delta, schema_cap=schema.lifetime_epsilon)
        return account.with_cap(cap)

    def with_cap(self, cap: float) -> Self:
        order = self.renyi_order if self.history else accounting.best_order(cap, self.delta)
        return replace(self, cap=cap, renyi_order=order)

    @property
    def capacity(self) -> float:
        """The Rényi divergence that the cap allows at the account's order."""
        return self.cap - float(accounting.conversion_gap(self.renyi_order, self.delta))

    @property
    def spent(self) -> float:
        return math.fsum(cost.curve[self.renyi_order] for _, cost in self.history)

    def room_for(self, cost: Cost) -> int:
        """How many more charges of this cost fit."""
        room = (self.capacity - self.spent) / cost.curve[self.renyi_order]
        if cost.delta:
            taken = math.fsum(earlier.delta for _, earlier in self.history)
            left = self.delta * accounting.THRESHOLD_SHARE - taken
            room = min(room, left / cost.delta + 1e-9)
        return max(math.floor(room), 0)

    def admit(self, cost: Cost, just_lowered: bool = False) -> None:
        """A cap that the schema has just lowered is not stored yet, so only the schema lifts it."""
        if self.room_for(cost):
            return
        if self.room_for(Cost(cost.curve)):
            raise BudgetError(
                f"Account '{self.name}' has spent the δ that it set aside for noisy thresholds. "
                "List every category's values in the schema."
            )
        largest = self._largest_epsilon()
        smaller = f"Ask for ε = {largest:g} or less, or raise" if largest else "Raise"
        command = f"`synthflow budget set {shlex.quote(self.name)} --epsilon E`"
        means = "the schema's `lifetime_epsilon`" if just_lowered else command
        raise BudgetError(
            f"The budget of account '{self.name}' cannot pay for ε = "
            f"{cost.epsilon(self.delta):.4g}: its lifetime ε is {self.cap:g}, and "
            f"{self._share_used():.0%} of that is used. Nothing was charged.",
            f"{smaller} the cap, which weakens the guarantee, with {means}.",
        )

    def balance(self) -> Balance:
        usual = Cost.line(accounting.largest_rho(1, self.delta), self.renyi_order)
        last, cost = self.history[-1] if self.history else (None, usual)
        return Balance(
            name=self.name,
            lifetime_epsilon=self.cap,
            delta=self.delta,
            unit=self.unit,
            share_used=self._share_used(),
            releases_left=self.room_for(cost),
            releases_left_epsilon=last.epsilon if last else 1,
            charges=tuple(charge for charge, _ in self.history),
        )

    def _share_used(self) -> float:
        return self.spent / max(self.capacity, self.spent) if self.history else 0.0

    def _largest_epsilon(self) -> float:
        rho = (self.capacity - self.spent) / self.renyi_order
        return (
            math.floor(100 * Cost.line(rho, math.inf).epsilon(self.delta)) / 100 if rho > 0 else 0
        )
