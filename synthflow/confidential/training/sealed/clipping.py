"""Sums of gradients that one patient can move only so far."""

import copy
import math
import warnings

import torch
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm
from torch.nn.modules.dropout import _DropoutNd

from synthflow.confidential.training.rows import RowLoss, Rows
from synthflow.confidential.training.sealed.patients import Patients
from synthflow.errors import RunError
from synthflow.public.arrays import Floats, Ints

ROUNDING_ROOM = 0.999
"""Gradients are cut a little short, which leaves room for rounding errors."""
ROWS_IN_A_BLOCK = 32
"""Vector kernels treat rows beyond their last full block differently, so none is left over."""
NUMBERS_AT_ONCE = {"cpu": 2**21, "cuda": 2**27}


class Clipper:
    """Works on a copy of the network, since Opacus leaves each row's gradient on the layers.

    The network always sees the same, public number of rows. Torch rounds differently for other
    shapes, and a recurrent network can blow that up into other gradients for other patients.
    """

    def __init__(
        self, network: nn.Module, loss: RowLoss, patients: Patients, clip: float, usual_rows: float
    ) -> None:
        from synthflow.confidential.opacus_parts import GradSampleModule

        _refuse_layers_that_tie_rows(network)
        self._public = network
        self._copy = copy.deepcopy(network).train()
        self._hooks = GradSampleModule(self._copy, loss_reduction="sum")
        self._weights = trainable(self._copy)
        self._size = sum(weights.numel() for weights in self._weights)
        self._loss = loss
        self._patients = patients
        self._length = clip * ROUNDING_ROOM
        fitting = NUMBERS_AT_ONCE[self._weights[0].device.type] // self._size
        # Seats for nearly every batch, in passes of equal size that each fit the memory.
        needed = usual_rows + 2 * math.sqrt(usual_rows * patients.max_rows)
        passes = math.ceil(needed / max(fitting, 1))
        seats = max(needed / passes, patients.max_rows)
        self._seats = math.ceil(seats / ROWS_IN_A_BLOCK) * ROWS_IN_A_BLOCK

    def total(self, batch: Ints) -> Floats:
        """(weights,): the sum of these patients' clipped gradients at the network's weights."""
        self._copy.load_state_dict(self._public.state_dict())
        total = self._weights[0].new_zeros(self._size, dtype=torch.float64)
        for group in self._patients.in_groups(batch, self._seats):
            rows, owners = self._patients.rows_of(group)
            gradients = self._row_gradients(rows)
            if self._patients.max_rows > 1:
                gradients = [summed_by_patient(each, owners) for each in gradients]
            total += clipped_sum(gradients, self._length)
        return total.cpu().numpy()

    def _row_gradients(self, rows: Rows) -> list[Tensor]:
        """(rows, weights) for each parameter."""
        seated = torch.arange(self._seats).clamp(max=len(rows.codes) - 1)
        self._hooks.zero_grad(set_to_none=True)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Full backward hook")  # Opacus sets it off
            self._loss(self._copy, Rows(rows.codes[seated], rows.values[seated])).sum().backward()
        by_seat = (vars(each)["grad_sample"].reshape(self._seats, -1) for each in self._weights)
        return [gradients[: len(rows.codes)] for gradients in by_seat]


def trainable(network: nn.Module) -> list[nn.Parameter]:
    return [weights for weights in network.parameters() if weights.requires_grad]


def summed_by_patient(gradients: Tensor, owners: Tensor) -> Tensor:
    sums = gradients.new_zeros(int(owners[-1]) + 1, gradients.shape[1])
    return sums.index_add_(0, owners, gradients)


def clipped_sum(gradients: list[Tensor], length: float) -> Tensor:
    """`gradients` are (patients, weights) each. One that is not finite counts as zero."""
    # In single precision, the rounding of a large batch's sum would rival one patient's part.
    exact = [each.double() for each in gradients]
    lengths = torch.stack([each.norm(dim=1) for each in exact]).norm(dim=0)
    factors = shortening(lengths, length)
    return torch.cat([factors @ each.nan_to_num_(0, 0, 0) for each in exact])


def shortening(lengths: Tensor, longest: float) -> Tensor:
    return (longest / lengths).clamp(max=1).nan_to_num(0)


def _refuse_layers_that_tie_rows(network: nn.Module) -> None:
    # Dropout deals its masks by place in the batch, so one more patient would change them all.
    if any(isinstance(layer, _BatchNorm | _DropoutNd) for layer in network.modules()):
        raise RunError(
            "The network has batch normalisation or dropout, through which one patient changes "
            "the gradients of others. This is a fault in the network; report it to its authors."
        )
