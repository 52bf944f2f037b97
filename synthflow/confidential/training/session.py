"""What surrounds all training: repeatable randomness, and failures that name their cause."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import nn

from synthflow.errors import OutOfMemoryError, RunError

LARGEST_WEIGHT = 1e6


@contextmanager
def torch_session(rng: np.random.Generator) -> Iterator[None]:
    """Seed torch's CPU generator from `rng`, and put its state back at the end.

    Draw on the CPU and move the result, so that every device follows the same path.
    """
    with torch.random.fork_rng(devices=[]), torch.enable_grad():
        torch.default_generator.manual_seed(int(rng.integers(2**63)))
        try:
            yield
        except torch.OutOfMemoryError:
            raise OutOfMemoryError(
                "The GPU ran out of memory. The charge stands. "
                "Use a smaller `batch_size` or network, or `device: cpu`."
            ) from None


def refuse_diverged(network: nn.Module) -> None:
    """For public networks only: whether a run fails must not depend on real rows."""
    if not all(weights.detach().abs().max() < LARGEST_WEIGHT for weights in network.parameters()):
        raise RunError(
            "Training diverged: the network's weights grew without bound. The charge stands. "
            "Use a smaller `learning_rate`."
        )
