"""Dealing patients out to groups, such as teachers."""

import numpy as np

from synthflow.confidential.mechanisms import noise
from synthflow.public.arrays import Ints


def deal(patients: int, groups: int) -> tuple[Ints, Ints]:
    """The patients in a random order, and the group of each, rising.

    A patient's own secret number decides, so one more patient moves nobody to another group.
    """
    numbers = noise.uniforms(patients)
    order = np.argsort(numbers, kind="stable")
    return order, (numbers[order] * groups).astype(np.int64)
