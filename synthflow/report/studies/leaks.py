"""What the attacks achieved, beside the bound that ε promises."""

from collections.abc import Sequence
from typing import Literal

from synthflow.public.accounting import largest_advantage
from synthflow.public.estimates import Estimate
from synthflow.public.guarantee import Record
from synthflow.public.studies.results import ATTACKS, Row
from synthflow.public.studies.runs import Attack


class Attacked(Record):
    synthesizer: str
    epsilon: float | None
    size: int
    advantages: dict[Attack, Estimate]
    bound: float | None
    """The largest advantage that its ε, proved or claimed, allows."""
    finding: Literal["none found", "leak", "breaks its ε"]


def attacked(summary: Sequence[Row], delta: float) -> list[Attacked]:
    return [_attacked(row, delta) for row in summary if row["leak"] is not None]


def _attacked(row: Row, delta: float) -> Attacked:
    advantages = {
        name: Estimate(value=row[name], low=row[f"{name}_low"], high=row[f"{name}_high"])
        for name in ATTACKS
        if row[name] is not None
    }
    epsilon = row["epsilon"] or row["claimed_epsilon"]
    bound = largest_advantage(epsilon, delta) if epsilon else None
    broken = bound is not None and any(each.low > bound for each in advantages.values())
    return Attacked(
        synthesizer=row["synthesizer"],
        epsilon=epsilon,
        size=row["size"],
        advantages=advantages,
        bound=bound,
        finding="breaks its ε" if broken else "leak" if row["leak"] else "none found",
    )
