"""Gradient inversion: rebuilding a record from the update that it alone would cause.

The attacker knows the weights and the label, and seeks a record whose gradient points the same
way (Geiping et al., 2020). With privacy they get the most that ε allows: one gradient, at the
full length of the clip, on which the whole budget was spent.
"""

import io
from collections.abc import Callable

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional

from synthflow.confidential.mechanisms import noise
from synthflow.confidential.mechanisms.gaussian import Gaussian
from synthflow.public.arrays import Floats, Pixels
from synthflow.public.predictors.assessment import Inversion
from synthflow.public.predictors.encoders import ImageEncoder, Records, Tabular
from synthflow.public.predictors.predictor import Predictor

STEPS = 200
STEP_LENGTH = 0.08
SMOOTHING = 0.3

EXACT, PRIVATE, BLIND = "without privacy", "with privacy", "noise alone"


def invert(
    predictor: Predictor, records: Records, truth: Floats, rho: float
) -> dict[str, Inversion]:
    """`truth` is in the model's own codes."""
    labels = torch.as_tensor(truth).float()
    exact = _directions(predictor, torch.as_tensor(predictor.design.inputs(records)), labels)
    sigma = Gaussian(1, rho).sigma
    given = {
        EXACT: exact.numpy(force=True),
        PRIVATE: noise.add_gaussian(exact.numpy(force=True), sigma),
        BLIND: noise.add_gaussian(np.zeros(exact.shape), sigma),
    }
    attack = _on_rows if isinstance(records, dict) else _on_images
    return {
        name: attack(predictor, records, torch.as_tensor(each).float(), labels)
        for name, each in given.items()
    }


def picture(image: Pixels) -> bytes:
    """A PNG file of (channels, height, width)."""
    file = io.BytesIO()
    Image.fromarray(image[0] if len(image) == 1 else image.transpose(1, 2, 0)).save(file, "PNG")
    return file.getvalue()


def _on_rows(predictor: Predictor, records: Records, seen: Tensor, labels: Tensor) -> Inversion:
    """Each row's picture has a square for each column, which is dark where the attack was right."""
    design = predictor.design
    assert isinstance(design.encoder, Tabular)

    def misfit(inputs: Tensor) -> Tensor:
        return _misfit(predictor, inputs, labels, seen)

    inputs = _minimised(misfit, torch.zeros(len(labels), design.size), (-10, 10))
    found = design.encoder.codes(design.scaling.undone(inputs))
    right = found == design.encoder.codes(design.encoder.vectors(records, "cpu"))
    squares = np.where(right, 40, 225).astype(np.uint8)
    pictures = tuple(picture(row[None, None]) for row in squares)
    return Inversion(columns_right=right.mean(), pictures=pictures)


def _on_images(predictor: Predictor, records: Records, seen: Tensor, labels: Tensor) -> Inversion:
    encoder, scaling = predictor.design.encoder, predictor.design.scaling
    assert isinstance(encoder, ImageEncoder)
    assert not isinstance(records, dict)
    centre = torch.tensor(scaling.centre).float()

    def misfit(images: Tensor) -> Tensor:
        inputs = (encoder.features(images) - centre) / scaling.unit
        roughness = sum(images.diff(dim=axis).abs().mean(dim=(1, 2, 3)).sum() for axis in (2, 3))
        return _misfit(predictor, inputs, labels, seen) + SMOOTHING * roughness

    start = 0.5 + 0.02 * torch.randn(records.shape, generator=torch.Generator().manual_seed(0))
    rebuilt, real = _minimised(misfit, start, (0, 1)), records / 255
    rebuilt = np.array([_toned_like(*pair) for pair in zip(rebuilt, real, strict=True)])
    errors = np.mean((rebuilt - real) ** 2, axis=(1, 2, 3)).clip(1e-6)
    pictures = tuple(map(picture, np.rint(255 * rebuilt).astype(np.uint8)))
    return Inversion(psnr=np.mean(-10 * np.log10(errors)), pictures=pictures)


def _directions(predictor: Predictor, inputs: Tensor, labels: Tensor) -> Tensor:
    """(records, weights): each record's gradient, at a length of 1."""
    trained = [each for each in predictor.network.parameters() if each.requires_grad]

    def gradient(row: Tensor, label: Tensor) -> Tensor:
        loss = predictor.design.target.losses(predictor.network(row), label).sum()
        parts = torch.autograd.grad(loss, trained, create_graph=True)
        return torch.cat([part.flatten() for part in parts])

    gradients = list(map(gradient, inputs.split(1), labels.split(1)))
    return functional.normalize(torch.stack(gradients), eps=1e-18)


def _misfit(predictor: Predictor, inputs: Tensor, labels: Tensor, seen: Tensor) -> Tensor:
    """A regression's error may have either sign, and so may its gradient."""
    cosines = functional.cosine_similarity(_directions(predictor, inputs, labels), seen)
    return -(cosines if predictor.design.target.classes else cosines.abs()).sum()


def _minimised(
    misfit: Callable[[Tensor], Tensor], guess: Tensor, limits: tuple[float, float]
) -> Floats:
    """By steps of one length, which shrinks, along each record's running mean gradient."""
    velocity = torch.zeros_like(guess)
    for step in range(STEPS):
        [slope] = torch.autograd.grad(misfit(guess.requires_grad_()), guess)
        velocity = 0.8 * velocity + _at_unit_spread(slope.nan_to_num())
        move = STEP_LENGTH * (1 - step / STEPS) * _at_unit_spread(velocity)
        guess = (guess.detach() - move).clamp(*limits)
    return guess.numpy()


def _at_unit_spread(each: Tensor) -> Tensor:
    return functional.normalize(each.flatten(1), eps=1e-18).view_as(each) * each[0].numel() ** 0.5


def _toned_like(image: Floats, real: Floats) -> Floats:
    """Features drop brightness and contrast, so the attacker is granted those."""
    scores = (image - image.mean()) / (image.std() or 1)
    return (real.mean() + real.std() * scores).clip(0, 1)
