"""The quick clipper of linear stacks gives what Opacus's gradients of each row give."""

import numpy as np
import pytest
import torch
from torch import nn

from synthflow.confidential.training.sealed.clipping import Clipper
from synthflow.confidential.training.sealed.patients import Patients
from synthflow.confidential.training.sealed.stacks import StackClipper, is_stack, patient_squares
from tests import tables
from tests.oracles import DEVICES, oracle_on


def loss(network, rows):
    """Not finite where the BMI is a gap."""
    return (network(rows.values[:, :2] / 50)[:, 0] - rows.values[:, 4]) ** 2


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("max_rows", [None, 4])
def test_both_clippers_agree(max_rows, device):
    frame = tables.frame(400, max_rows or 1).sample(300, random_state=0)
    patients = Patients.in_cells(oracle_on(frame, 1, max_rows)._counter, [], torch.device(device))
    torch.manual_seed(0)
    network = nn.Sequential(nn.Linear(2, 5), nn.Tanh(), nn.Linear(5, 1)).to(device)
    batch = np.arange(0, len(patients), 2)

    quick = StackClipper(network, loss, patients, 1.5).total(batch)

    assert np.linalg.norm(quick) > 1.5
    assert quick == pytest.approx(Clipper(network, loss, patients, 1.5, 150).total(batch), abs=1e-4)


def test_huge_gradients_that_cancel_do_not_hide_what_is_left():
    slopes = torch.tensor([[1e12], [-1e12 + 7]], dtype=torch.float64)
    [square] = patient_squares(torch.ones(2, 3).double(), slopes, torch.zeros(2, dtype=torch.int64))
    assert square >= 4 * 7**2


@pytest.mark.parametrize(
    "layer", [nn.ReLU(), nn.Linear(2, 2, bias=False), nn.Linear(2, 2).requires_grad_(False)]
)
def test_other_networks_are_left_to_opacus(layer):
    assert not is_stack(nn.Sequential(nn.Linear(2, 2), layer))
