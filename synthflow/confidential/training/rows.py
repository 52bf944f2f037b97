"""What a loss is given, and what it must keep to."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from torch import Tensor


@dataclass(frozen=True, repr=False)
class Rows:
    """At least one real row, on the network's device."""

    codes: Tensor
    """(rows, partitions) int64: the row's cell in each of the `Cells` that the caller named."""
    values: Tensor
    """(rows, modelled columns) float32, in the schema's order: numbers, label codes, NaN gaps.
    For a learner they are the network's inputs, and last the target."""


RowLoss = Callable[[Any, Rows], Tensor]
"""From a copy of the network and some rows to their losses, which are (rows,).

A row's loss must depend on that row and the network alone. So the function draws no random
numbers, takes no statistic of the batch and keeps nothing. It must use every trainable layer,
with the rows along the first axis.
"""
