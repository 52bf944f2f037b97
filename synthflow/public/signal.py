"""Whether a table is large enough for its ε."""

import math

from synthflow.errors import InputError
from synthflow.public.accounting import largest_rho
from synthflow.public.schema import Schema

LEAST_SIGNAL = 40
"""Rows needed, as a multiple of the noise in a count."""
ROWS_SHARE = 0.01
"""Of a run's budget, for the count of its rows."""
MOST_NOISE_CELLS = 10**7
"""The cells that one standard deviation of that count's noise may add to a synthetic table."""


def refuse_boundless_noise(schema: Schema, epsilon: float, delta: float) -> None:
    """The noise in the row count is public, so a table too long for memory is foreseen."""
    sigma = schema.max_rows / math.sqrt(2 * ROWS_SHARE * largest_rho(epsilon, delta))
    if sigma * len(schema.modelled) > MOST_NOISE_CELLS:
        raise InputError(
            f"At ε = {epsilon:g} and max_rows {schema.max_rows:,}, noise alone would add about "
            f"{sigma:,.0f} rows to the output, more than memory may hold. Use a larger ε, a "
            "lower max_rows or fewer columns."
        )


def count_noise(schema: Schema, epsilon: float, delta: float) -> float:
    """The standard deviation of a count, where the columns share the budget."""
    return schema.max_rows * math.sqrt(len(schema.modelled) / (2 * largest_rho(epsilon, delta)))


def rows_needed(schema: Schema, epsilon: float, delta: float) -> int:
    """With fewer rows than this, the output is mostly noise."""
    return math.ceil(LEAST_SIGNAL * count_noise(schema, epsilon, delta))


def noise_warning(
    schema: Schema, rows: int, epsilon: float, delta: float, inflation: float = 1
) -> str | None:
    """`inflation` is the run's noise over that of a single release at this ε."""
    needed = math.ceil(inflation * rows_needed(schema, epsilon, delta))
    if rows >= needed:
        return None
    fewer_rows = ", a lower max_rows" if schema.max_rows > 1 else ""
    return (
        f"The output is mostly noise: there are too few patients for ε = {epsilon:g}. The table "
        f"has about {rows:,} usable rows and needs about {needed:,}. "
        f"Use more patients, fewer columns{fewer_rows} or a larger ε."
    )
