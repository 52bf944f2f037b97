"""Finding the rows of patients who opted out."""

from collections.abc import Collection

import numpy as np
import pyarrow as pa

from synthflow.confidential.data.ids import patient_numbers
from synthflow.confidential.data.joining import joined_column
from synthflow.confidential.data.raw import RawTable, text_column
from synthflow.public.arrays import Mask
from synthflow.public.schema import Schema


def staying(raw: RawTable, schema: Schema, opted_out: Collection[str]) -> Mask:
    """The rows of all other patients."""
    if schema.patient is None:
        return np.ones(len(raw), bool)
    return ~is_among(raw.column(schema.patient), opted_out)


def is_among(ids: pa.ChunkedArray, opted_out: Collection[str]) -> Mask:
    """Spellings that make one patient match one opt-out."""
    if not opted_out:
        return np.zeros(len(ids), bool)
    numbers = patient_numbers(joined_column([text_column(opted_out), ids]))
    leaving, patients = np.split(numbers, [len(opted_out)])
    return np.isin(patients, leaving[leaving >= 0])
