"""PATE's teachers of a label: ridge classifiers, each fitted to a few patients of its own."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from synthflow.confidential.statistics.statistic import Statistic
from synthflow.public.arrays import Floats
from synthflow.public.predictors.target import Target

RIDGE = 2.0
NUMBERS_AT_ONCE = 2**22


def class_votes(seated: Tensor, taken: Tensor, target: Target, queries: Floats) -> Statistic:
    """`seated` is (teachers, seats, inputs + 1), with the label last.

    One patient may move each of one teacher's m votes to another class, which is a move of √2m.
    """
    asked = torch.as_tensor(queries).to(seated.device, torch.float64)
    votes = asked.new_zeros(len(asked), target.outputs, dtype=torch.int64)
    numbers_each = max(seated[0].numel(), votes.numel(), taken.shape[1] ** 2)
    at_once = max(NUMBERS_AT_ONCE // numbers_each, 1)
    for rows, seats in zip(seated.split(at_once), taken.split(at_once), strict=True):
        weights = _fitted(rows.double(), seats, target)
        named = functional.one_hot((asked @ weights).argmax(dim=2), target.outputs)
        has_learned = weights.flatten(1).any(dim=1)  # a teacher without rows abstains
        votes += named[has_learned].sum(dim=0)
    return Statistic(votes.numpy(force=True), math.sqrt(2 * len(asked)), per_patient=True)


def _fitted(rows: Tensor, taken: Tensor, target: Target) -> Tensor:
    """(teachers, inputs, classes): by how much a row is likelier than usual to be in each class."""
    inputs, labels = rows[..., :-1], rows[..., -1]
    shares = torch.tensor(target.shares).to(rows)
    surprises = functional.one_hot(labels.nan_to_num().long(), target.outputs) - shares
    inputs = inputs * (taken * ~labels.isnan())[..., None]
    kernel = inputs @ inputs.mT + RIDGE * torch.eye(taken.shape[1]).to(rows)
    return inputs.mT @ torch.linalg.solve_ex(kernel, surprises).result
