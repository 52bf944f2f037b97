"""AdamW, with the short memory for gradients that a two-player game needs."""

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw


class Optimiser:
    """Calls torch's function. Its class imports the compiler, which is as slow as a small fit."""

    def __init__(self, network: nn.Module, rate: float, decay: float = 0) -> None:
        self._weights: list[Tensor] = list(network.parameters())
        self._means = [torch.zeros_like(each) for each in self._weights]
        self._squares = [torch.zeros_like(each) for each in self._weights]
        self._steps = [each.new_zeros(()) for each in self._weights]
        self._rate, self._decay = rate, decay

    def descend(self, loss: Tensor) -> None:
        """Step along the loss's gradient, added to any that the weights hold, and clear it."""
        loss.backward(inputs=self._weights)
        with torch.no_grad():
            adamw(
                params=self._weights,
                grads=[each.grad for each in self._weights if each.grad is not None],
                exp_avgs=self._means,
                exp_avg_sqs=self._squares,
                max_exp_avg_sqs=[],
                state_steps=self._steps,
                lr=self._rate,
                weight_decay=self._decay,
                beta1=0.5,
                beta2=0.99,
                eps=1e-8,
                amsgrad=False,
                maximize=False,
                fused=True,
            )
        for each in self._weights:
            each.grad = None
