"""Finding the rows of patients who opted out."""

from collections.abc import Collection

import numpy as np
import pyarrow as pa

from synthflow.confidential.data.cells import patient_numbers
from synthflow.confidential.data.raw import RawTable, text_column
from synthflow.public.arrays import Mask
from synthflow.public.schema import Schema


def staying(raw: RawTable, schema: Schema, opted_out: Collection[str]) -> Mask:
    """The rows of all other patients. Spellings that make one patient match one opt-out."""
    if schema.patient is None or not opted_out:
        return np.ones(len(raw), bool)
    ids = raw.column(schema.patient).cast(pa.large_string())
    numbers = patient_numbers(pa.chunked_array(text_column(opted_out).chunks + ids.chunks))
    leaving, patients = np.split(numbers, [len(opted_out)])
    return ~np.isin(patients, leaving[leaving >= 0])
