"""ResNet-18 without its last layer, from weights under timm's and torchvision's names."""

from collections.abc import Mapping

import torch
from torch import Tensor
from torch.nn import functional

MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
"""Of ImageNet's colours."""
LEAST_SIDE = 96
"""The network halves an image five times, so smaller ones are enlarged."""


def resnet_features(images: Tensor, weights: Mapping[str, Tensor]) -> Tensor:
    """(images, 1 or 3, side, side) in [0, 1] to (images, 256), from the third stage.

    The fourth knows ImageNet's objects, and little of other kinds of image.
    """

    def layer(maps: Tensor, conv: str, norm: str, stride: int = 1) -> Tensor:
        kernel = weights[f"{conv}.weight"]
        maps = functional.conv2d(maps, kernel, stride=stride, padding=kernel.shape[-1] // 2)
        stored = (weights[f"{norm}.{k}"] for k in ("running_mean", "running_var", "weight", "bias"))
        mean, variance, gain, bias = stored
        return functional.batch_norm(maps, mean, variance, gain, bias, training=False)

    def block(maps: Tensor, name: str, stride: int) -> Tensor:
        inner = layer(maps, f"{name}.conv1", f"{name}.bn1", stride).relu()
        if stride > 1:
            maps = layer(maps, f"{name}.downsample.0", f"{name}.downsample.1", stride)
        return (maps + layer(inner, f"{name}.conv2", f"{name}.bn2")).relu()

    images = functional.interpolate(images, max(images.shape[-1], LEAST_SIDE), mode="bilinear")
    mean, deviation = torch.tensor([MEAN, DEVIATION]).to(images)[..., None, None]
    maps = layer((images - mean) / deviation, "conv1", "bn1", 2).relu()
    maps = functional.max_pool2d(maps, 3, 2, 1)
    for stage in 1, 2, 3:
        maps = block(block(maps, f"layer{stage}.0", min(stage, 2)), f"layer{stage}.1", 1)
    return maps.mean(dim=(2, 3))
