"""A trained model: predicting with it, saving it and opening it again."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated

import numpy as np
import torch
from pydantic import Field
from torch import nn

from synthflow.public.arrays import Floats, Stored, chunks
from synthflow.public.images import ImageFormat
from synthflow.public.predictors.encoders import Encoder, Records, Scaling
from synthflow.public.predictors.networks import Architecture
from synthflow.public.predictors.target import Target
from synthflow.public.predictors.trained import PUBLIC_FOLDER
from synthflow.public.schema import NumericColumn, Schema
from synthflow.public.storage import Storage

FORMAT = 1
ROWS_AT_ONCE = 4096


@dataclass(frozen=True, eq=False)
class Design:
    """The way from a record to a network's inputs, and from its outputs to a prediction."""

    encoder: Annotated[Encoder, Field(discriminator="kind")]
    scaling: Scaling
    target: Target

    @property
    def size(self) -> int:
        return len(self.scaling.centre)

    def inputs(self, records: Records) -> Floats:
        return self.scaling.of(self.encoder.vectors(records, "cpu"))


@dataclass(frozen=True, eq=False, repr=False)
class Predictor:
    """It may be published, and predicting with it costs nothing more."""

    stated: Schema
    """By which cells are read."""
    schema: Schema
    """With the labels and bounds that were found with noise."""
    images: ImageFormat | None
    design: Design
    architecture: Architecture
    weights: dict[str, Stored]

    @cached_property
    def network(self) -> nn.Module:
        network = self.architecture.build()
        network.load_state_dict({name: torch.tensor(each) for name, each in self.weights.items()})
        return network

    def predict(self, records: Records) -> Floats:
        """As `estimates`. A table is encoded a part at a time, since its vectors are wide."""
        if not isinstance(records, dict):
            return self.estimates(self.design.inputs(records))
        parts = chunks(records, ROWS_AT_ONCE)
        return np.concatenate([self.estimates(self.design.inputs(part)) for part in parts])

    @torch.no_grad()
    def estimates(self, inputs: Floats) -> Floats:
        """(rows, classes) chances, or (rows,) numbers within the target's bounds."""
        parts = torch.as_tensor(inputs).split(ROWS_AT_ONCE)
        estimates = self.design.target.estimates(torch.cat(list(map(self.network, parts))))
        column = self.schema.modelled[self.design.target.name]
        return estimates.clip(*column.limits) if isinstance(column, NumericColumn) else estimates

    def write_into(self, folder: Path) -> None:
        _STORAGE.write(self, folder)


_STORAGE = Storage(Predictor, FORMAT, "design", cure="Name a folder that `synthflow train` wrote.")


def weights_of(network: nn.Module) -> dict[str, Floats]:
    return {name: each.numpy(force=True).copy() for name, each in network.state_dict().items()}


def load_predictor(folder: Path) -> Predictor:
    """From the folder that `train` wrote, or its public part."""
    if (folder / PUBLIC_FOLDER).is_dir():
        folder /= PUBLIC_FOLDER
    return _STORAGE.read(folder, _try_out)


def _try_out(predictor: Predictor) -> None:
    if not np.isfinite(predictor.estimates(np.ones((1, predictor.design.size), "f"))).all():
        raise ValueError("a weight is not finite")
