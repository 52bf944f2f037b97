"""Whether a table is large enough for its ε."""

import math

from synthflow.public.accounting import largest_rho
from synthflow.public.schema import Schema

LEAST_SIGNAL = 40
"""Rows needed, as a multiple of the noise that a count gets when the columns share the budget."""


def rows_needed(schema: Schema, epsilon: float, delta: float) -> int:
    """With fewer rows than this, the output is mostly noise."""
    sigma = schema.max_rows * math.sqrt(len(schema.modelled) / (2 * largest_rho(epsilon, delta)))
    return math.ceil(LEAST_SIGNAL * sigma)


def noise_warning(schema: Schema, rows: int, epsilon: float, delta: float) -> str | None:
    needed = rows_needed(schema, epsilon, delta)
    if rows >= needed:
        return None
    fewer_rows = ", a lower max_rows" if schema.max_rows > 1 else ""
    return (
        f"The output is mostly noise: there are too few patients for ε = {epsilon:g}. The table "
        f"has about {rows:,} usable rows and needs about {needed:,}. "
        f"Use more patients, fewer columns{fewer_rows} or a larger ε."
    )
