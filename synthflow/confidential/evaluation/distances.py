"""How far apart two tables are in their distributions."""

import itertools
import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from synthflow.public.arrays import Columns, Floats, Ints

MOST_TABLES = 300
"""Of a wide table's many pairs and triples of columns, a fixed draw of this many is compared."""


def chi_squared(real: Floats, synthetic: Floats) -> float:
    """Pearson's two-sample statistic on the counts of one column's cells.

    The synthetic counts are scaled to the real total, or a short table would win for lack of
    evidence against it.
    """
    scaled = synthetic * real.sum() / (synthetic.sum() or 1)
    either = real + scaled > 0
    return float(np.sum((real - scaled)[either] ** 2 / (real + scaled)[either]))


def total_variation(real: Sequence[Ints], synthetic: Sequence[Ints], width: int) -> float | None:
    """The mean distance between the tables of `width` columns, given each column's cell codes."""
    groups = list(itertools.combinations(range(len(real)), width))
    drawn = np.random.default_rng(0).permutation(len(groups))[:MOST_TABLES]
    both = [np.concatenate(pair) for pair in zip(real, synthetic, strict=True)]
    distances = [_distance([both[i] for i in groups[place]], len(real[0])) for place in drawn]
    return float(np.mean(distances)) if distances else None


def correlation_error(real: Columns, synthetic: Columns, names: Sequence[str]) -> float | None:
    """The mean absolute error of Pearson's correlations. One that is undefined counts as 0."""
    if len(names) < 2:
        return None
    true, found = (
        pd.DataFrame({name: table[name] for name in names}).corr().fillna(0).to_numpy()
        for table in (real, synthetic)
    )
    return float(np.abs(true - found)[np.triu_indices(len(names), 1)].mean())


def _distance(codes: Sequence[Ints], real_rows: int) -> float:
    """`codes` holds the real rows first, and then the synthetic ones."""
    shape = [int(column.max()) + 1 for column in codes]
    cells, size = np.ravel_multi_index(codes, shape), math.prod(shape)
    if size > len(cells):  # with many labels, only the cells that hold a row fit in memory
        cells, size = np.unique(cells, return_inverse=True)[1], len(cells)
    real, synthetic = (
        np.bincount(part, minlength=size) / len(part) for part in np.split(cells, [real_rows])
    )
    return float(np.abs(real - synthetic).sum() / 2)
