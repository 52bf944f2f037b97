"""Bounding how many rows each patient brings."""

import numpy as np

from synthflow.confidential.mechanisms import noise
from synthflow.public.arrays import Ints, Mask


def rows_to_keep(patients: Ints, max_rows: int) -> Mask:
    """A random `max_rows` of each patient's rows, chosen without regard to other patients.

    Each row draws a lot, and a patient keeps those with the lowest.
    """
    lots, keep = noise.uniforms(len(patients)), patients >= 0
    has_too_many = np.bincount(patients + 1) > max_rows
    rows = np.flatnonzero(has_too_many[patients + 1] & keep)
    rows = rows[np.argsort(lots[rows])]
    # One sort of plain numbers puts the rows by patient, and a patient's by lot.
    keys = np.sort(patients[rows].astype(np.int64) * len(rows) + np.arange(len(rows)))
    owners, places = np.divmod(keys, max(len(rows), 1))
    is_surplus = owners[max_rows:] == owners[:-max_rows]
    keep[rows[places[max_rows:][is_surplus]]] = False
    return keep
