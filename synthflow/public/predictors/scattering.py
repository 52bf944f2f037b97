"""The scattering transform (Bruna and Mallat, 2013): fixed features that need no data."""

import math
from functools import cache

import torch
from torch import Tensor
from torch.nn import functional

ANGLES = 8
GRID = 4
"""Each channel is averaged to this many cells a side."""


def scatter(images: Tensor) -> Tensor:
    """(images, colours, side, side) to (images, colours, 81, GRID, GRID): two scales and orders."""
    planes = images.flatten(0, 1)[:, None]
    fine = _moduli(planes, scale=0)
    twice = _moduli(fine.flatten(0, 1)[:, None], scale=1).unflatten(0, (-1, ANGLES)).flatten(1, 2)
    paths = planes, fine, _moduli(planes, scale=1), twice
    pooled = [functional.adaptive_avg_pool2d(each, GRID) for each in paths]
    return torch.cat(pooled, dim=1).unflatten(0, images.shape[:2])


def _moduli(planes: Tensor, scale: int) -> Tensor:
    """(planes, 1, side, side) to (planes, ANGLES, side / 2^scale, side / 2^scale)."""
    wavelets = _wavelets(scale).to(planes)
    padded = functional.pad(planes, [wavelets.shape[-1] // 2] * 4, "replicate")
    real, imaginary = functional.conv2d(padded, wavelets, stride=2**scale).chunk(2, dim=1)
    return (real.square() + imaginary.square() + 1e-12).sqrt()


@cache
def _wavelets(scale: int) -> Tensor:
    """(2 × ANGLES, 1, width, width): Morlet wavelets' real parts, then their imaginary ones."""
    sigma, frequency, reach = 0.8 * 2**scale, 0.75 * math.pi / 2**scale, 3 + 2 * scale
    steps = torch.arange(-reach, reach + 1.0)
    x, y, angles = steps, steps[:, None], torch.arange(ANGLES)[:, None, None] * math.pi / ANGLES
    along, across = x * angles.cos() + y * angles.sin(), y * angles.cos() - x * angles.sin()
    window = (-(along**2 + (across / 2) ** 2) / (2 * sigma**2)).exp()
    window /= window.sum(dim=(1, 2), keepdim=True)
    waves = window * (1j * frequency * along).exp()
    waves -= window * waves.sum(dim=(1, 2), keepdim=True)
    return torch.cat([waves.real, waves.imag])[:, None]
