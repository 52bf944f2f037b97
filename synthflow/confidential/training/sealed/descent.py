"""The DP-SGD loop."""

from collections.abc import Iterator, Sequence

import torch
from torch import nn

from synthflow.confidential.mechanisms.budget import Budget
from synthflow.confidential.mechanisms.sampled_gaussian import SampledGaussian
from synthflow.confidential.statistics.counts import Counter
from synthflow.confidential.training.plan import Plan
from synthflow.confidential.training.rows import RowLoss
from synthflow.confidential.training.sealed.clipping import Clipper, trainable
from synthflow.confidential.training.sealed.patients import Patients
from synthflow.confidential.training.sealed.stacks import StackClipper
from synthflow.confidential.training.session import refuse_diverged
from synthflow.public.encoding import Cells


def noisy_gradients(
    counter: Counter,
    budget: Budget,
    noisy_rows: int,
    network: nn.Module,
    loss: RowLoss,
    cells: Sequence[Cells],
    plan: Plan,
) -> Iterator[int]:
    patients = Patients.in_cells(counter, cells, trainable(network)[0].device)
    clipper = Clipper(network, loss, patients, plan.clip, plan.rate * noisy_rows)
    return descend(clipper, len(patients), budget, noisy_rows, network, plan)


def descend(
    clipper: Clipper | StackClipper,
    patients: int,
    budget: Budget,
    noisy_rows: int,
    network: nn.Module,
    plan: Plan,
) -> Iterator[int]:
    """Spend `budget` evenly on the plan's steps. An empty batch is a step like any other."""
    parameters = trainable(network)
    mechanism = SampledGaussian.costing(
        budget.rho / plan.steps, plan.clip, plan.rate, budget.highest_order
    )
    for step in range(plan.steps):
        budget.spend(mechanism.rho)
        total = mechanism.release(clipper.total(mechanism.batch(patients)))
        # The divisor is the batch's expected size. Its true size is a secret.
        _set_gradients(parameters, torch.as_tensor(total / (plan.rate * noisy_rows)))
        yield step
        refuse_diverged(network)


def _set_gradients(parameters: list[nn.Parameter], gradient: torch.Tensor) -> None:
    parts = gradient.split([weights.numel() for weights in parameters])
    for weights, part in zip(parameters, parts, strict=True):
        weights.grad = part.view_as(weights).to(weights)
