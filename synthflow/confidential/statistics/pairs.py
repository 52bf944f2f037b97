"""Every two-column table of a partition at once."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from synthflow.confidential.partitions.partition import Partition
from synthflow.confidential.statistics.bundles import Bundle, bundled
from synthflow.public.arrays import Ints
from synthflow.public.encoding import Cells, joint_codes

ROWS_PER_CELL = 8
"""Of a table of two bundles. With fewer, its cells would take longer to sum than to fill."""


def pair_tables(columns: Sequence[Cells], partition: Partition) -> Ints:
    """(cells, cells): the cells of all columns, end to end, against the same."""
    bundles = bundled(columns, partition.values, math.isqrt(len(partition) // ROWS_PER_CELL))
    counts = np.zeros((sum(cells.size for cells in columns),) * 2, np.int64)
    for one, other in itertools.combinations_with_replacement(bundles, 2):
        table = _table(one, other)
        counts[one.places[:, None], other.places] = table
        counts[other.places[:, None], one.places] = table.T
    return counts


def _table(one: Bundle, other: Bundle) -> Ints:
    shape = one.size, other.size
    joint = np.bincount(joint_codes(shape, [one.codes, other.codes]), minlength=math.prod(shape))
    # Sums of whole numbers, and so exact in floating point.
    return (one.spread.T @ joint.reshape(shape).astype(float) @ other.spread).astype(np.int64)
