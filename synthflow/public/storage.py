"""A model on disk: its structure as JSON, and its arrays as safetensors. Nothing is pickled."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
import safetensors.numpy
from pydantic import TypeAdapter

from synthflow.errors import InputError

DESCRIPTION_FILE = "model.json"
WEIGHTS_FILE = "weights.safetensors"

Kept = TypeVar("Kept")


@dataclass(frozen=True)
class Storage(Generic[Kept]):
    kind: type[Kept]
    format: int
    mark: str
    """A key that only this kind's description has."""
    cure: str
    """For a folder that holds no such model."""

    def write(self, model: Kept, folder: Path) -> None:
        tensors: dict[str, Any] = {}
        description = self._codec.dump_python(model, mode="json", context=tensors)
        text = json.dumps({"format": self.format} | description, indent=1)
        folder.mkdir(exist_ok=True)
        (folder / DESCRIPTION_FILE).write_text(text)
        (folder / WEIGHTS_FILE).write_bytes(safetensors.numpy.save(tensors))

    def read(self, folder: Path, try_out: Callable[[Kept], object]) -> Kept:
        """`try_out` uses the model once, which fails where an array has a wrong shape."""
        try:
            description = json.loads((folder / DESCRIPTION_FILE).read_bytes())
            if description["format"] > self.format:
                raise InputError(f"A newer synthflow wrote the model in {folder}. Upgrade first.")
            if self.mark not in description:
                raise InputError(f"The model in {folder} is of another kind. {self.cure}")
            tensors = safetensors.numpy.load((folder / WEIGHTS_FILE).read_bytes())
            if any(np.isnan(array).any() for array in tensors.values()):
                raise ValueError("an array holds NaN")
            model = self._codec.validate_python(description, context=tensors)
            try_out(model)
        except OSError as error:
            cause = f"Cannot read {error.filename}: {error.strerror}."
            raise InputError(f"{cause} {self.cure}") from None
        except (ValueError, LookupError, TypeError, RuntimeError, safetensors.SafetensorError):
            raise InputError(f"The model in {folder} is damaged. Restore it from a copy.") from None
        return model

    @cached_property
    def _codec(self) -> TypeAdapter[Kept]:
        return TypeAdapter(self.kind)
