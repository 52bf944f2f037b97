"""The LSTM as a network that can be trained."""

import numpy as np
import torch
from torch import Tensor, nn

from synthflow.confidential.opacus_parts import DPLSTM
from synthflow.confidential.training.features import Features
from synthflow.confidential.training.rows import Rows
from synthflow.public.models.recurrent import Recurrent

FORGET_BIAS = 3.0
GAIN = 2.0
"""On the way into the memory and out of it, since each half-open gate halves what passes."""


class Network(nn.Module):
    """Predicts each token from those before it. Untrained, it gives the noisy marginals."""

    def __init__(self, features: Features, width: int) -> None:
        super().__init__()
        self.features = features
        self.tokens = _centred_tokens(features)
        """(cells, features) what the network sees of each token."""
        self.allowed = (features.membership.T * features.mass).log()
        """(columns, cells) each column's log marginal, and minus infinity for others' tokens."""
        self.embedding = nn.Linear(features.size, width, bias=False)
        self.lstm = _remembering_lstm(width)
        self.head = nn.Linear(width, features.size, bias=False)
        nn.init.normal_(self.embedding.weight, std=width**-0.5)
        nn.init.zeros_(self.head.weight)
        self.to(features.device)

    def losses(self, rows: Rows) -> Tensor:
        """(rows,) minus the log likelihood of each row, given its first token."""
        sequence = rows.codes + self.features.starts
        hidden, _ = self.lstm(self.embedding(self.tokens[sequence[:, :-1]]))
        scores = self.features.per_cell(self.head(GAIN * hidden).flatten(end_dim=1))
        logits = scores.unflatten(0, hidden.shape[:2]) + self.allowed[1:]
        return -logits.log_softmax(dim=2).gather(2, sequence[:, 1:, None]).sum(dim=(1, 2))

    @torch.no_grad()
    def sampler(self) -> Recurrent:
        cell, features = self.lstm.cells[0], self.features
        token_gates = cell.ih(self.embedding(self.tokens)) + cell.hh.bias
        heads = GAIN * features.per_cell(self.head.weight.T)
        cuts = features.starts[1:].tolist()
        return Recurrent(
            features.marginals,
            tuple(np.split(token_gates.numpy(force=True), cuts)[:-1]),
            cell.hh.weight.T.numpy(force=True),
            tuple(np.split(heads.numpy(force=True), cuts, axis=1)[1:]),
            tuple(np.split(features.mass.log().numpy(force=True), cuts)),
        )


def _centred_tokens(features: Features) -> Tensor:
    tokens = features.per_cell(torch.eye(features.size, device=features.device)).T
    return tokens - features.membership @ (features.membership.T * features.mass) @ tokens


@torch.no_grad()
def _remembering_lstm(width: int) -> DPLSTM:
    """It starts out adding up its inputs, since noisy steps are too few to learn to remember."""
    lstm = DPLSTM(width, width, batch_first=True)
    cell = lstm.cells[0]
    for weights in (cell.ih.weight, cell.ih.bias, cell.hh.bias):
        weights.zero_()
    _admit, keep, news, _show = (slice(n * width, (n + 1) * width) for n in range(4))
    cell.ih.weight[news] = GAIN * torch.eye(width)
    cell.hh.bias[keep] = FORGET_BIAS
    cell.hh.bias.requires_grad_(False)  # the other bias can learn all that this one could
    return lstm
