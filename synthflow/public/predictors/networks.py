"""The networks that learners train. None lets one row affect another's output."""

from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor, nn

GROWTH = 8
"""Channels that each layer of a dense block adds."""
GRID = 4
"""Maps are averaged to this many cells a side before the last layer."""


@dataclass(frozen=True)
class Architecture:
    kind: Literal["linear", "mlp", "cnn", "deepinsight"]
    inputs: int
    outputs: int
    width: int = 32
    """Hidden units of an `mlp`; the image's side for a `cnn` and for `deepinsight`."""

    def build(self) -> nn.Sequential:
        """From (rows, inputs) to (rows, outputs), which start at 0."""
        layers, features = self._body()
        last = nn.Linear(features, self.outputs)
        for weights in last.parameters():
            nn.init.zeros_(weights)
        return nn.Sequential(*layers, last)

    def _body(self) -> tuple[list[nn.Module], int]:
        side = self.width
        match self.kind:
            case "linear":
                return [], self.inputs
            case "mlp":
                return [hidden_layer(self.inputs, self.width), nn.Tanh()], self.width
            case "cnn":
                colours = self.inputs // side**2
                layers = [nn.Unflatten(1, (colours, side, side)), *_stage(colours, 8, 5, 2)]
                return _pooled([*layers, *_stage(8, 16, 3, 2)], 16)
            case "deepinsight":
                painter = nn.Linear(self.inputs, side**2).requires_grad_(False)
                layers = [painter, nn.Tanh(), nn.Unflatten(1, (1, side, side))]
                layers += [*_stage(1, GROWTH, 3, 2), *_dense_block(GROWTH, 2), nn.AvgPool2d(2)]
                return _pooled([*layers, *_dense_block(3 * GROWTH, 2)], 5 * GROWTH)


def hidden_layer(inputs: int, outputs: int) -> nn.Linear:
    """For inputs whose length does not grow with their number, as torch's own start expects."""
    layer = nn.Linear(inputs, outputs)
    nn.init.normal_(layer.weight, std=0.2)
    return layer


class _DenseLayer(nn.Module):
    """DenseNet's: its input, and a few new channels."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.new = nn.Sequential(*_stage(channels, GROWTH, 3, 1))

    def forward(self, maps: Tensor) -> Tensor:
        return torch.cat([maps, self.new(maps)], dim=1)


def _dense_block(channels: int, layers: int) -> list[nn.Module]:
    return [_DenseLayer(channels + place * GROWTH) for place in range(layers)]


def _stage(channels: int, new: int, kernel: int, stride: int) -> list[nn.Module]:
    """Group normalisation looks at one image. Tanh keeps its gradient near the clip."""
    convolution = nn.Conv2d(channels, new, kernel, stride, kernel // 2)
    return [convolution, nn.GroupNorm(1, new, affine=False), nn.Tanh()]


def _pooled(layers: list[nn.Module], channels: int) -> tuple[list[nn.Module], int]:
    return [*layers, nn.AdaptiveAvgPool2d(GRID), nn.Flatten()], channels * GRID**2
