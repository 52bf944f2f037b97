"""Measuring a release's scorecard, apart from all that its candidates were fitted to."""

from collections.abc import Sequence

import numpy as np

from synthflow.confidential.oracle import Oracle
from synthflow.public.arrays import Columns
from synthflow.public.scorecard import Scorecard, choose_axes
from synthflow.public.selection import contested_pairs

REPAIRS_SHARE = 0.15


def measure_scorecard(oracle: Oracle, tables: Sequence[Columns]) -> Scorecard:
    """Spend what the Oracle has left, on cells that the candidates' synthetic tables place."""
    pooled = {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
    axes = choose_axes(oracle.schema, pooled)
    pairs = contested_pairs(axes, tables)
    repairs = oracle.count_repairs(oracle.rho * REPAIRS_SHARE)
    noisy = oracle.count([*([axis.cells] for axis in axes), *pairs], oracle.rho)
    counts = tuple(table.values for table in noisy)
    return Scorecard(
        axes=axes,
        counts=counts[: len(axes)],
        pairs=tuple(pairs),
        pair_counts=counts[len(axes) :],
        sigma=noisy[0].sigma,
        repairs=repairs.values,
        repairs_sigma=repairs.sigma,
    )
