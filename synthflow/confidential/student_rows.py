"""The rows that a job gives PATE's student: a release's, or ones that it calls public."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from synthflow.confidential.data.table import Table
from synthflow.confidential.gate import scrubbed
from synthflow.confidential.learners.task import Task
from synthflow.confidential.predicting import columns_within, read_images_for, read_rows_for
from synthflow.public.arrays import Pixels
from synthflow.public.guarantee import Guarantee
from synthflow.public.models.model import load
from synthflow.public.predictors.encoders import Records
from synthflow.public.release import MANIFEST_FILE
from synthflow.public.schema import Schema

MOST_ROWS = 5000


@dataclass(frozen=True, repr=False)
class StudentRows:
    rows: Table | Pixels
    guarantee: Guarantee | None = None
    """Of the model that drew them. It adds to the student's."""

    @classmethod
    def read(cls, path: Path, task: Task) -> Self:
        return scrubbed(lambda: cls._read(path, task))

    def under(self, found: Schema) -> Records:
        return columns_within(self.rows, found) if isinstance(self.rows, Table) else self.rows

    @classmethod
    def _read(cls, path: Path, task: Task) -> Self:
        if task.images:
            pixels = read_images_for(path, task.images, "stop")[0]
            return cls(np.random.default_rng(0).permutation(pixels)[:MOST_ROWS])
        if path.is_file() and path.with_name(MANIFEST_FILE).exists():  # a release's own table
            path = path.parent
        model = load(path) if path.is_dir() else None
        data = path if model is None else model.sample(MOST_ROWS, seed=0)
        table = read_rows_for(data, task.schema, task.target, "repair")[0]
        return cls(table, model.guarantee if model else None)
