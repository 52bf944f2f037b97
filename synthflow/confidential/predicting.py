"""A trained model's predictions for real records. They are as confidential as those records."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from synthflow.confidential.data.cells import distinct_text
from synthflow.confidential.data.faults import find_faults
from synthflow.confidential.data.headers import SchemaColumns
from synthflow.confidential.data.images import RawImages, open_images, refuse_broken_images
from synthflow.confidential.data.sources import Data, is_read_with, open_columns, read_rows
from synthflow.confidential.data.table import Table
from synthflow.confidential.gate import scrubbed
from synthflow.errors import InputError
from synthflow.public.arrays import Columns, Mask, Pixels
from synthflow.public.images import ImageFormat
from synthflow.public.job import OnInvalid
from synthflow.public.predictors.predictor import Predictor
from synthflow.public.schema import Schema
from synthflow.public.studies.folder import releases_around
from synthflow.public.text import fold_name

Names = dict[str, pa.Array]
"""Columns by which the reader can tell whose record each is."""


def predictions(predictor: Predictor, data: Data, on_invalid: OnInvalid) -> pa.Table:
    """A row for each record, in its order."""
    return scrubbed(lambda: _predictions(predictor, data, on_invalid))


def refuse_unfit_place(out: Path, data: Data) -> None:
    if is_read_with(out, data):
        raise InputError(f"{out} is the table to predict for, or a part of it. Name another file.")
    if place := releases_around(out.parent):
        raise InputError(
            f"{place} may be published, and predictions tell of patients. Name a file elsewhere."
        )


def read_rows_for(
    data: Data, stated: Schema, target: str, on_invalid: OnInvalid
) -> tuple[Table, Names]:
    """The columns that a model is shown. An invalid cell that is let through is a gap."""
    shown = {name: column for name, column in stated.modelled.items() if name != target}
    schema = stated.model_copy(update={"unit": "row", "columns": shown, "rules": ()})
    ids = [
        name for name in (*stated.columns, stated.patient) if name and name not in stated.modelled
    ]
    source = open_columns(data, _WithAnyIds(schema, ids))
    raw = read_rows(source)
    table = Table.typed(raw, schema)
    if (on_invalid == "stop" or raw.ragged) and (faults := list(find_faults(raw, table))):
        repair = ["Or use `--on-invalid repair`, which takes them for gaps."] * (not raw.ragged)
        raise InputError(*(f"{source.name}: {fault}" for fault in faults), *repair)
    if not len(table):
        raise InputError(f"{source.name} has no rows. Export the table again.")
    spellings = {name: distinct_text(raw.columns[name]) for name in ids if name in raw.columns}
    return table, {
        name: text.cast(pa.string()).take(which) for name, (text, which) in spellings.items()
    }


def columns_within(table: Table, found: Schema) -> Columns:
    """Under the labels and bounds that a model found with noise."""
    kept = {name: column for name, column in found.modelled.items() if name in table.cells}
    return table.within(table.schema.model_copy(update={"columns": kept})).columns


def read_images_for(
    data: Data, form: ImageFormat, on_invalid: OnInvalid
) -> tuple[Pixels, Names, Mask]:
    """With the name of each, and whether it is broken. Of an .npz file, the test images."""
    if not isinstance(data, Path | str):
        raise InputError("The model takes images. Give a file, a folder or an .npz file.")
    source = open_images(Path(data), ImageFormat(form.size, form.colour, "test"), None)
    raw = read_rows(source)
    assert isinstance(raw, RawImages)
    refuse_broken_images(source.name, raw, on_invalid)
    places = raw.places()
    return raw.pixels, {places.word: pa.array(places.of_rows)}, raw.broken


class _WithAnyIds(SchemaColumns):
    def __init__(self, schema: Schema, ids: Sequence[str]) -> None:
        super().__init__(schema)
        self._ids = {fold_name(name): name for name in ids}

    def places(self, header: Sequence[str], source: str) -> dict[str, int]:
        folded = enumerate(map(fold_name, header))
        ids = {self._ids[name]: place for place, name in folded if name in self._ids}
        return super().places(header, source) | ids


def _predictions(predictor: Predictor, data: Data, on_invalid: OnInvalid) -> pa.Table:
    target = predictor.design.target
    if predictor.images:
        pixels, names, broken = read_images_for(data, predictor.images, on_invalid)
        estimates = predictor.predict(pixels)
    else:
        table, names = read_rows_for(data, predictor.stated, target.name, on_invalid)
        estimates = predictor.predict(columns_within(table, predictor.schema))
        broken = np.zeros(len(table), bool)
    if not target.classes:
        return pa.table(names | {"prediction": estimates})
    named = pa.array(target.classes).take(pa.array(target.named(estimates), mask=broken))
    chances = {
        f"probability_{name}": pa.array(each.round(6), mask=broken)
        for name, each in zip(target.classes, estimates.T, strict=True)
    }
    return pa.table(names | {"prediction": named} | chances)
