"""The door through which a study gets Oracles without a charge.

No ledger knows what they measure, so nothing fitted through them may be stored or published:
a study keeps its scores, and drops every model and synthetic table.
"""

from synthflow.confidential.data.table import Table
from synthflow.confidential.gate import bounded
from synthflow.confidential.mechanisms.budget import Budget
from synthflow.confidential.oracle import Oracle
from synthflow.public.accounting import best_order, largest_rho, threshold_delta
from synthflow.public.schema import Schema
from synthflow.public.signal import refuse_boundless_noise


def uncharged_oracle(table: Table, epsilon: float, delta: float) -> Oracle:
    """An Oracle with the budget and the noise that `fit` would have at this ε."""
    return Oracle(bounded(table), uncharged_budget(table.schema, epsilon, delta))


def uncharged_budget(schema: Schema, epsilon: float, delta: float) -> Budget:
    refuse_boundless_noise(schema, epsilon, delta)
    rho, order = largest_rho(epsilon, delta), best_order(epsilon, delta)
    return Budget(rho, order, lambda _spent: None, threshold_delta(delta))
