"""Sums of a probe's terms, on a grid."""

import numpy as np

from synthflow.confidential.statistics.statistic import Statistic
from synthflow.public.arrays import Columns
from synthflow.public.probes import Probe, chunks

GRID = 2**16
"""Steps to a term of 1."""


def term_sums(columns: Columns, probe: Probe) -> Statistic:
    """A row adds its terms, each held within its bound here, whatever the probe made of it."""
    bounds = np.floor(probe.bounds * GRID)
    on_grid = (np.rint(np.nan_to_num(probe.terms(chunk) * GRID)) for chunk in chunks(columns))
    sums = sum(terms.clip(-bounds, bounds).astype(np.int64).sum(axis=0) for terms in on_grid)
    return Statistic(np.asarray(sums), float(np.linalg.norm(bounds)), 1 / GRID)
