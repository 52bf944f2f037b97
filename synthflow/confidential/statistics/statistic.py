"""An exact statistic, together with how far one row can move it."""

from dataclasses import dataclass, replace
from typing import Self

from synthflow.public.arrays import Ints


@dataclass(frozen=True, repr=False)
class Statistic:
    values: Ints
    sensitivity: float
    """The most that one row moves `values`: in Euclidean length, or for scores in any one."""
    unit: float = 1.0
    """What a step of `values` stands for, where real numbers were rounded to a grid."""
    per_patient: bool = False
    """Whether `sensitivity` already covers all rows of a patient."""

    def __add__(self, other: Self) -> Self:
        """The same statistic of other rows."""
        return replace(self, values=self.values + other.values)
