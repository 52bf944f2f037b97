"""The kind of network that tells real rows from generated ones."""

import torch
from torch import Tensor, nn


class Discriminator(nn.Module):
    """One row in, one score out. Rows are never packed or normalised together."""

    def __init__(self, features: int, width: int) -> None:
        super().__init__()
        self.hidden = nn.Linear(features, width)

    def forward(self, rows: Tensor) -> Tensor:
        return score(self.hidden(rows))

    @torch.no_grad()
    def gradient_lengths(self, rows: Tensor) -> Tensor:
        """(rows,) the length of each score's gradient with respect to all weights."""
        squares = self.hidden(rows).square()
        slopes = (squares / (1 + squares)).mean(dim=1)
        return (slopes * (1 + rows.square().sum(dim=1))).sqrt()


def score(hidden: Tensor) -> Tensor:
    """(..., width) to (...). Every other unit speaks for a real row, and the rest against.

    A unit is a rounded absolute value. Being even, it responds to how columns vary together from
    the first step on, and being smooth, it turns no rounding error into a jump of the gradient.
    """
    width = hidden.shape[-1]
    signs = 1 - 2 * (torch.arange(width, device=hidden.device) % 2)
    return ((1 + hidden.square()).sqrt() - 1) @ (signs / width**0.5)
