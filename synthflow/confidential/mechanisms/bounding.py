"""Bounding how many rows each patient brings."""

import numpy as np

from synthflow.confidential.mechanisms import noise
from synthflow.public.arrays import Ints, Mask


def rows_to_keep(patients: Ints, max_rows: int) -> Mask:
    """A random `max_rows` of each patient's rows, chosen without regard to other patients."""
    order = np.lexsort((noise.uniforms(len(patients)), patients))
    grouped = patients[order]
    keep = np.empty(len(patients), bool)
    keep[order] = np.arange(len(order)) - np.searchsorted(grouped, grouped) < max_rows
    return keep & (patients >= 0)
