"""Where patients stand in a column whose labels or bounds are unknown. Each has one vote."""

import collections
from collections.abc import Container
from functools import partial

import numpy as np

from synthflow.confidential.mechanisms.bounding import rows_to_keep
from synthflow.confidential.partitions.partition import Partition
from synthflow.confidential.partitions.partitioned import Partitioned
from synthflow.confidential.statistics.statistic import Statistic
from synthflow.public.arrays import Ints, Mask
from synthflow.public.domains import Octaves


class Votes:
    """One value of each patient who has any, chosen at random among their own."""

    def __init__(self, table: Partitioned, name: str) -> None:
        self._name = name
        self._rows = table.where(table.marked(partial(_has_value, name)))
        if table.schema.max_rows > 1:
            self._rows = self._rows.where(rows_to_keep(self._rows.patients, 1))

    def by_label(self) -> dict[str, int]:
        """Only labels that have a vote: a row that was left out must leave no trace."""
        return dict(self._rows.total(partial(_by_label, self._name)))

    def outside(self, labels: Container[str]) -> Statistic:
        votes = sum(count for label, count in self.by_label().items() if label not in labels)
        return Statistic(np.array([votes]), 1, per_patient=True)

    def by_octave(self, octaves: Octaves) -> Statistic:
        counts = self._rows.total(partial(_by_octave, self._name, octaves))
        return Statistic(counts, 1, per_patient=True)


def _has_value(name: str, partition: Partition) -> Mask:
    return ~np.isnan(partition.values(name))


def _by_label(name: str, partition: Partition) -> collections.Counter[str]:
    """By spelling, since each partition has codes of its own."""
    cells = partition.cells(name)
    codes, counts = np.unique(cells.values.astype(int), return_counts=True)
    labels = [cells.spellings[code] for code in codes]
    return collections.Counter(dict(zip(labels, counts.tolist(), strict=True)))


def _by_octave(name: str, octaves: Octaves, partition: Partition) -> Ints:
    return np.bincount(octaves.codes(partition.values(name)), minlength=octaves.size)
