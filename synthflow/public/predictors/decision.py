"""From a model's chances to the class that it names."""

import numpy as np
from numpy.typing import ArrayLike

from synthflow.public.arrays import Floats, Ints

BALANCE = 0.5
"""Halfway between the rule for the best accuracy, and that for equal recall of all classes."""


def named(chances: Floats, shares: ArrayLike, balance: float = BALANCE) -> Ints:
    """The class whose chance is highest, once divided by its share of the rows to this power."""
    return np.argmax(chances / np.maximum(shares, 1e-12) ** balance, axis=1)
