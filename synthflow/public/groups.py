"""Rows as weighted indicators of the groups that they are in, with a bounded length."""

from dataclasses import dataclass

import numpy as np

from synthflow.public.arrays import Floats, Stored
from synthflow.public.encoding import Cells

HEAVIEST = 2**16


@dataclass(frozen=True, eq=False)
class Groups:
    """A row is in one cell of each partition. Its indicators are weighted, then shortened."""

    partitions: tuple[Cells, ...]
    weights: Stored
    """(cells of all partitions,) whole numbers."""
    radius: float
    """The greatest length."""

    def __post_init__(self) -> None:
        if not np.all(np.abs(self.weights) <= HEAVIEST):
            raise ValueError("a weight is too heavy to be squared exactly")

    @property
    def starts(self) -> list[int]:
        """Where each partition's cells begin, and last where they all end."""
        return np.cumsum([0, *(cells.size for cells in self.partitions)]).tolist()

    def shortening(self, squared_lengths: Floats) -> Floats:
        return self.radius / np.maximum(np.sqrt(squared_lengths), self.radius)
