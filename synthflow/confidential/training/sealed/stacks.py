"""Clipped sums for a stack of linear layers, without forming each row's gradient.

A row's gradient for a layer is its input times its output's slope, so its length is the product
of theirs (Goodfellow, 2015), and the clipped sum is one matrix product.
"""

import copy
from collections.abc import Iterator
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn

from synthflow.confidential.training.rows import RowLoss, Rows
from synthflow.confidential.training.sealed.clipping import ROUNDING_ROOM, shortening
from synthflow.confidential.training.sealed.patients import Patients
from synthflow.public.arrays import Floats, Ints

NUMBERS_AT_ONCE = 2**19
CANCELLING = 1e-10
"""Where one patient's huge gradients cancel, rounding could hide this much of what is left."""


def is_stack(network: nn.Module) -> bool:
    def fits(layer: nn.Module) -> bool:
        trained = [weights.requires_grad for weights in layer.parameters()]
        return type(layer) is nn.Tanh or (type(layer) is nn.Linear and trained == [True, True])

    return type(network) is nn.Sequential and all(map(fits, network))


class StackClipper:
    """In double precision and through smooth layers, rounding stays far inside the clip's room."""

    def __init__(self, network: nn.Module, loss: RowLoss, patients: Patients, clip: float) -> None:
        self._public = network
        self._copy = copy.deepcopy(network).double()
        self._loss = loss
        self._patients = patients
        self._length = clip * ROUNDING_ROOM
        self._passed: list[tuple[Tensor, Tensor]] = []
        layers = [layer for layer in self._copy.children() if isinstance(layer, nn.Linear)]
        for layer in layers:
            layer.register_forward_hook(lambda _, given, out: self._passed.append((given[0], out)))
        self._layers = len(layers)
        widest = max(max(layer.weight.shape) for layer in layers)
        self._rows_at_once = max(NUMBERS_AT_ONCE // widest, patients.max_rows)

    def total(self, batch: Ints) -> Floats:
        """(weights,): the sum of these patients' clipped gradients at the network's weights."""
        self._copy.load_state_dict(self._public.state_dict())
        total = torch.zeros_like(nn.utils.parameters_to_vector(self._copy.parameters()))
        is_whole = len(batch) == len(self._patients)
        for rows, owners in self._everyone if is_whole else self._parts(batch):
            total += self._clipped_sum(rows, owners)
        return total.numpy(force=True)

    @cached_property
    def _everyone(self) -> list[tuple[Rows, Tensor]]:
        """On a small table every step takes all patients."""
        return list(self._parts(np.arange(len(self._patients))))

    def _parts(self, batch: Ints) -> Iterator[tuple[Rows, Tensor]]:
        for group in self._patients.in_groups(batch, self._rows_at_once):
            rows, owners = self._patients.rows_of(group)
            yield Rows(rows.codes, rows.values.double()), owners

    def _clipped_sum(self, rows: Rows, owners: Tensor) -> Tensor:
        self._passed.clear()
        losses = self._loss(self._copy, rows)
        assert len(self._passed) == self._layers, "a loss runs the network once"
        slopes = torch.autograd.grad(losses.sum(), [out for _, out in self._passed])
        layers = [(given.detach(), s) for (given, _), s in zip(self._passed, slopes, strict=True)]
        squares = torch.stack([patient_squares(*each, owners) for each in layers]).sum(dim=0)
        factors = shortening(squares.sqrt(), self._length)[owners, None]
        sums = []
        for given, slope in layers:
            if not squares.isfinite().all():  # such a patient counts as zero
                given, slope = given.nan_to_num(0, 0, 0), slope.nan_to_num(0, 0, 0)
            sums += [((slope * factors).T @ given).flatten(), (slope * factors).sum(dim=0)]
        return torch.cat(sums)


def patient_squares(inputs: Tensor, slopes: Tensor, owners: Tensor) -> Tensor:
    """(patients,): the squared length of each one's summed gradient for a layer with a bias."""
    sizes = owners.bincount()
    if len(sizes) == len(owners):
        return (inputs.norm(dim=1).square() + 1) * slopes.square().sum(dim=1)
    squares = inputs.new_zeros(len(sizes))
    for size in sizes.unique().tolist():
        alike = sizes[owners] == size
        given, slope = (each[alike].unflatten(0, (-1, size)) for each in (inputs, slopes))
        by_pairs = (given @ given.mT + 1) * (slope @ slope.mT)
        margin = CANCELLING * size * by_pairs.diagonal(dim1=1, dim2=2).sum(dim=1)
        squares[sizes == size] = by_pairs.sum(dim=(1, 2)) + margin
    return squares
