"""Rows and images as vectors. Each is encoded alone, by what is public or was measured."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

import numpy as np
import safetensors.numpy
import torch
from torch import Tensor
from torch.nn import functional

from synthflow.errors import InputError
from synthflow.public.arrays import Columns, Floats, Ints, Pixels, Stored
from synthflow.public.encoding import Cells
from synthflow.public.predictors.resnet import resnet_features
from synthflow.public.predictors.scattering import scatter

Records = Columns | Pixels

LARGEST_SCORE = 4.0
IMAGES_AT_ONCE = 32
LOG_FLOOR = 1e-3


@dataclass(frozen=True, eq=False)
class Tabular:
    """The indicators of each column's cells, and then each number's standard score."""

    cells: tuple[Cells, ...]
    numbers: dict[str, tuple[float, float]]
    """The mean and the deviation of each."""
    kind: Literal["tabular"] = "tabular"

    def vectors(self, records: Records, _device: str) -> Floats:
        assert isinstance(records, dict)
        sizes = [cells.size for cells in self.cells]
        rows = len(records[self.cells[0].column])
        vectors = np.zeros((rows, sum(sizes) + len(self.numbers)), np.float32)
        for cells, start in zip(self.cells, np.cumsum(sizes) - sizes, strict=True):
            vectors[np.arange(rows), start + cells.codes(records[cells.column])] = 1
        for place, (name, (mean, deviation)) in enumerate(self.numbers.items(), sum(sizes)):
            scores = np.nan_to_num((records[name] - mean) / deviation)
            vectors[:, place] = scores.clip(-LARGEST_SCORE, LARGEST_SCORE)
        return vectors

    def codes(self, vectors: Floats) -> Ints:
        """(rows, columns): the cell that each vector speaks for most."""
        blocks = np.split(vectors, np.cumsum([cells.size for cells in self.cells]), axis=1)
        return np.column_stack([block.argmax(axis=1) for block in blocks[:-1]])


class ImageEncoder(ABC):
    @abstractmethod
    def features(self, images: Tensor) -> Tensor:
        """(images, channels, side, side) in [0, 1] to (images, features)."""

    @torch.no_grad()
    def vectors(self, records: Records, device: str) -> Floats:
        """Always as many images at once, since torch rounds differently for other shapes."""
        assert not isinstance(records, dict)
        parts = []
        for start in range(0, max(len(records), 1), IMAGES_AT_ONCE):
            some = records[start : start + IMAGES_AT_ONCE]
            seated = np.zeros((IMAGES_AT_ONCE, *records.shape[1:]), np.float32)
            seated[: len(some)] = some / 255
            features = self.features(torch.as_tensor(seated, device=device))
            parts.append(features[: len(some)].numpy(force=True))
        return np.concatenate(parts)


@dataclass(frozen=True)
class Scattering(ImageEncoder):
    kind: Literal["scattering"] = "scattering"

    def features(self, images: Tensor) -> Tensor:
        """Logarithms put strong and faint paths on one scale."""
        logarithms = (scatter(images).flatten(1) + LOG_FLOOR).log()
        return logarithms - logarithms.mean(dim=1, keepdim=True)


@dataclass(frozen=True)
class Thumbnail(ImageEncoder):
    side: int
    kind: Literal["thumbnail"] = "thumbnail"

    def features(self, images: Tensor) -> Tensor:
        """Without the image's brightness and contrast, which say more of the machine."""
        pixels = functional.adaptive_avg_pool2d(images, self.side).flatten(1)
        return functional.layer_norm(pixels, pixels.shape[1:])


@dataclass(frozen=True, eq=False)
class Pretrained(ImageEncoder):
    """A model carries the weights, so that predicting needs no download."""

    weights: dict[str, Stored]
    kind: Literal["pretrained"] = "pretrained"

    @classmethod
    def load(cls, backbone: str) -> Self:
        """From a .safetensors file, or by its name on Hugging Face."""
        from huggingface_hub import hf_hub_download

        try:
            is_file = backbone.endswith(".safetensors")
            file = backbone if is_file else hf_hub_download(backbone, "model.safetensors")
            weights = safetensors.numpy.load(Path(file).read_bytes())
            used = (name for name in weights if not name.startswith(("layer4", "fc")))
            encoder = cls({name: weights[name].astype(np.float32) for name in used})
            encoder.features(torch.zeros(1, 3, 8, 8))
        except Exception as error:  # the hub, the disk and the weights each fail in their own way
            raise InputError(
                f"backbone: cannot load a ResNet-18 from it ({type(error).__name__}). Name one "
                "that Hugging Face has, as `timm/resnet18.a1_in1k`, or a .safetensors file."
            ) from None
        return encoder

    def features(self, images: Tensor) -> Tensor:
        weights = {name: each.to(images) for name, each in self._tensors.items()}
        return functional.normalize(resnet_features(images, weights))

    @cached_property
    def _tensors(self) -> dict[str, Tensor]:
        return {name: torch.tensor(each) for name, each in self.weights.items()}


Encoder = Tabular | Scattering | Thumbnail | Pretrained


@dataclass(frozen=True, eq=False)
class Scaling:
    """Moves vectors to around 0, and brings them to a usual length."""

    centre: Stored
    unit: float

    def of(self, vectors: Floats) -> Floats:
        return (vectors - self.centre.astype(np.float32)) / np.float32(self.unit)

    def undone(self, inputs: Floats) -> Floats:
        return inputs * self.unit + self.centre
