"""Making a classifier's chances add up to the classes' noisy shares. It costs no budget."""

import torch
from torch import nn

from synthflow.public.arrays import Floats
from synthflow.public.predictors.target import Target

ROUNDS = 20


@torch.no_grad()
def match_shares(network: nn.Sequential, inputs: Floats, target: Target) -> None:
    """Move the last layer's bias. `inputs` are public or made up."""
    outputs, shares = network.cpu()(torch.as_tensor(inputs)), torch.tensor(target.shares)
    shift = torch.zeros(target.outputs)
    for _round in range(ROUNDS):
        shift += (shares / (outputs + shift).softmax(dim=1).mean(dim=0).clamp(min=1e-9)).log()
    network[-1].get_parameter("bias").add_(shift)
