"""Where patients stand in a column whose labels or bounds are unknown. Each has one vote."""

from collections.abc import Container

import numpy as np

from synthflow.confidential.data.table import Table
from synthflow.confidential.mechanisms.bounding import rows_to_keep
from synthflow.confidential.statistics.statistic import Statistic
from synthflow.public.arrays import Floats
from synthflow.public.domains import Octaves


class Votes:
    """One value of each patient who has any, chosen at random among their own."""

    def __init__(self, table: Table, name: str) -> None:
        cells = table.cells[name]
        present = ~np.isnan(cells.values)
        self._spellings = cells.spellings
        self._values: Floats = cells.values[present]
        if table.schema.max_rows > 1:
            self._values = self._values[rows_to_keep(table.patients[present], 1)]

    def by_label(self) -> dict[str, int]:
        """Only labels that have a vote: a row that was left out must leave no trace."""
        codes, counts = np.unique(self._values.astype(int), return_counts=True)
        return {self._spellings[code]: int(n) for code, n in zip(codes, counts, strict=True)}

    def outside(self, labels: Container[str]) -> Statistic:
        votes = sum(count for label, count in self.by_label().items() if label not in labels)
        return Statistic(np.array([votes]), 1, per_patient=True)

    def by_octave(self, octaves: Octaves) -> Statistic:
        counts = np.bincount(octaves.codes(self._values), minlength=octaves.size)
        return Statistic(counts, 1, per_patient=True)
