"""Every two-column table of a partition at once."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from synthflow.confidential.partitions.partition import Partition
from synthflow.public.arrays import Ints
from synthflow.public.encoding import Cells, joint_codes

ROWS_PER_CELL = 8
"""Of a table of two bundles. With fewer, its cells would take longer to sum than to fill."""


def pair_tables(columns: Sequence[Cells], partition: Partition) -> Ints:
    """(cells, cells): the cells of all columns, end to end, against the same."""
    sizes = [cells.size for cells in columns]
    groups = _grouped(sizes, math.isqrt(len(partition) // ROWS_PER_CELL))
    bundles = [_Bundle(columns, group, partition) for group in groups]
    counts = np.zeros((sum(sizes), sum(sizes)), np.int64)
    for one, other in itertools.combinations_with_replacement(bundles, 2):
        table = one.against(other)
        counts[one.places[:, None], other.places] = table
        counts[other.places[:, None], one.places] = table.T
    return counts


class _Bundle:
    """A few columns as one, so that one pass over the rows counts several tables."""

    def __init__(self, columns: Sequence[Cells], chosen: list[int], partition: Partition) -> None:
        starts = np.cumsum([0, *(cells.size for cells in columns)])
        self.places = np.concatenate([np.arange(starts[i], starts[i + 1]) for i in chosen])
        """Of its columns' cells, among those of all columns."""
        shape = [columns[i].size for i in chosen]
        self.size = math.prod(shape)
        joint, strides = np.arange(self.size), self.size // np.cumprod(shape)
        self.spread = np.hstack(
            [np.eye(n)[joint // stride % n] for n, stride in zip(shape, strides, strict=True)]
        )
        """(joint cells, columns' cells): 1 where the first lies in the second."""
        codes = [columns[i].codes(partition.values(columns[i].column)) for i in chosen]
        self.codes = joint_codes(shape, codes)

    def against(self, other: "_Bundle") -> Ints:
        shape = self.size, other.size
        codes = joint_codes(shape, [self.codes, other.codes])
        joint = np.bincount(codes, minlength=math.prod(shape)).reshape(shape)
        # Sums of whole numbers, and so exact in floating point.
        return (self.spread.T @ joint.astype(float) @ other.spread).astype(np.int64)


def _grouped(sizes: Sequence[int], most_cells: int) -> list[list[int]]:
    """From the largest column down, each joins the first group that has room for it."""
    groups: list[list[int]] = []
    for place in sorted(range(len(sizes)), key=lambda place: -sizes[place]):
        roomy = (g for g in groups if math.prod(sizes[i] for i in [*g, place]) <= most_cells)
        if group := next(roomy, None):
            group.append(place)
        else:
            groups.append([place])
    return groups
