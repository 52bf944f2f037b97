"""Names for the arrays that pass between the layers."""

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


def _store(array: NDArray[Any], info: SerializationInfo[dict[str, NDArray[Any]]]) -> str:
    name = str(len(info.context))
    info.context[name] = np.ascontiguousarray(array)
    return name


def _fetch(name: str, info: ValidationInfo[dict[str, NDArray[Any]]]) -> NDArray[Any]:
    return info.context[name]


Stored = Annotated[NDArray[Any], PlainValidator(_fetch), PlainSerializer(_store)]
"""An array in a model: its JSON holds a name, and its safetensors file the numbers."""
