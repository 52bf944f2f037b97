"""The rows that a job gives PATE's student: a release's, or ones that it calls public."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from synthflow.confidential.data.images import image_files
from synthflow.confidential.data.patterns import files_named
from synthflow.confidential.data.table import Table
from synthflow.confidential.gate import scrubbed
from synthflow.confidential.learners.task import Task
from synthflow.confidential.predicting import columns_within, read_images_for, read_rows_for
from synthflow.errors import InputError
from synthflow.public.arrays import Pixels
from synthflow.public.guarantee import Guarantee
from synthflow.public.models.model import Model, load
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
    def read(cls, path: Path, task: Task, real: Iterable[Path]) -> Self:
        if _files_of(path) & set().union(*map(_files_of, real)):
            raise InputError(
                "student_rows: these are the real rows, or some of them, and the student would "
                "give them away. Name public ones or a release, or remove the key."
            )
        return scrubbed(lambda: cls._read(path, task))

    def under(self, found: Schema) -> Records:
        return columns_within(self.rows, found) if isinstance(self.rows, Table) else self.rows

    @classmethod
    def _read(cls, path: Path, task: Task) -> Self:
        if task.images:
            pixels = read_images_for(path, task.images, "stop")[0]
            return cls(np.random.default_rng(0).permutation(pixels)[:MOST_ROWS])
        model = _model_behind(path)
        if model and model.schema.patient != task.schema.patient:
            raise InputError(
                "student_rows: its ε protects another unit than this schema's, so the two cannot "
                "be added. Name a release with the same `unit`, or remove the key."
            )
        data = path if model is None else model.sample(MOST_ROWS, seed=0)
        table = read_rows_for(data, task.schema, task.target, "repair")[0]
        return cls(table, model.guarantee if model else None)


def _files_of(path: Path) -> set[Path]:
    return {file.resolve() for file in (image_files(path) if path.is_dir() else files_named(path))}


def _model_behind(path: Path) -> Model | None:
    """Of a folder, or of the release whose own table this is, by whatever link or pattern."""
    if path.is_dir():
        return load(path)
    folders = {file.parent for file in _files_of(path)}
    if not any((folder / MANIFEST_FILE).exists() for folder in folders):
        return None
    if len(folders) > 1:
        raise InputError("student_rows: it mixes a release with other files. Name one release.")
    return load(*folders)
