"""Counts of a partition's rows in public cells."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from synthflow.confidential.data.cells import Flaw
from synthflow.confidential.partitions.partition import Partition
from synthflow.public.arrays import Ints
from synthflow.public.encoding import Cells, cross_table


def tables(asked: Sequence[Sequence[Cells]], partition: Partition) -> Ints:
    """The tables, flattened and end to end."""

    @cache
    def codes(cells: Cells) -> Ints:
        return cells.codes(partition.values(cells.column)).astype(np.min_scalar_type(cells.size))

    def table(first: Cells, *others: Cells) -> Ints:
        if not others:
            return first.counts(partition.values(first.column))
        return cross_table([first, *others], [*map(codes, [first, *others])]).ravel()

    return np.concatenate([table(*axes) for axes in asked])


def repairs(partition: Partition) -> Ints:
    """(columns, 2): the invalid cells, and those that were moved."""
    counts = [
        np.bincount(partition.cells(name).flaws, minlength=len(Flaw))
        for name in partition.table.cells
    ]
    moved = [Flaw.CLAMPED, Flaw.AGAINST_RULE]
    return np.array([[each[Flaw.UNREADABLE :].sum(), each[moved].sum()] for each in counts])
