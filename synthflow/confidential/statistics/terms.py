"""Sums of a probe's terms, on a grid."""

import numpy as np

from synthflow.confidential.statistics.statistic import Statistic
from synthflow.public.arrays import Columns, zero_gaps
from synthflow.public.probes import Probe

GRID = 2**16
"""Steps to a term of 1."""


def term_sums(probe: Probe, rows: Columns) -> Statistic:
    """A row adds its terms, each held within its bound here, whatever the probe made of it."""
    bounds = np.floor(probe.bounds * GRID)
    terms = zero_gaps(np.rint(probe.terms(rows) * GRID)).clip(-bounds, bounds)
    return Statistic(terms.astype(np.int64).sum(axis=0), float(np.linalg.norm(bounds)), 1 / GRID)
