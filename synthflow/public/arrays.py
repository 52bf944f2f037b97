"""Names for the arrays that pass between the layers."""

from collections.abc import Iterator
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import PlainSerializer, PlainValidator, SerializationInfo, ValidationInfo

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Pixels = NDArray[np.uint8]
"""(images, channels, height, width)"""

Columns = dict[str, Floats]
"""A table by column. A number is itself, a label is its place in the schema, a gap is NaN."""


def length_of(columns: Columns) -> int:
    return len(next(iter(columns.values())))


def chunks(columns: Columns, rows: int) -> Iterator[Columns]:
    """The table so many rows at a time, and at least once."""
    for start in range(0, max(length_of(columns), 1), rows):
        yield {name: values[start : start + rows] for name, values in columns.items()}


def zero_gaps(values: Floats) -> Floats:
    """Doubles with 0 for NaN, in place. Clearing bits is several times faster than a mask."""
    bits = values.view(np.int64)
    bits *= ~np.isnan(values)
    return values


def _store(array: NDArray[Any], info: SerializationInfo[dict[str, NDArray[Any]]]) -> str:
    name = str(len(info.context))
    info.context[name] = np.ascontiguousarray(array)
    return name


def _fetch(name: str, info: ValidationInfo[dict[str, NDArray[Any]]]) -> NDArray[Any]:
    return info.context[name]


Stored = Annotated[NDArray[Any], PlainValidator(_fetch), PlainSerializer(_store)]
"""An array in a model: its JSON holds a name, and its safetensors file the numbers."""
