"""What a model predicts, and how its network's outputs become predictions."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from synthflow.public.arrays import Floats, Ints
from synthflow.public.predictors.decision import named


@dataclass(frozen=True)
class Target:
    """A label, or a number if it has no classes. Its figures were measured with noise."""

    name: str
    classes: tuple[str, ...] = ()
    shares: tuple[float, ...] = ()
    """Of the rows, in each class."""
    balance: float = 0
    """A class's chance is divided by its share to this power before the highest is named."""
    mean: float = 0
    deviation: float = 1

    @property
    def outputs(self) -> int:
        return len(self.classes) or 1

    def losses(self, outputs: Tensor, truth: Tensor) -> Tensor:
        """(rows,), from label codes or numbers. A row whose target is a gap teaches nothing."""
        if self.classes:
            losses = functional.cross_entropy(outputs, truth.nan_to_num().long(), reduction="none")
        else:
            losses = (outputs[:, 0] - (truth.nan_to_num() - self.mean) / self.deviation) ** 2 / 2
        return losses * ~truth.isnan()

    def estimates(self, outputs: Tensor) -> Floats:
        """(rows, classes) chances, or (rows,) numbers."""
        outputs = outputs.to("cpu", torch.float64)
        if self.classes:
            return outputs.softmax(dim=1).numpy()
        return self.mean + self.deviation * outputs[:, 0].numpy()

    def named(self, chances: Floats) -> Ints:
        return named(chances, self.shares, self.balance)
