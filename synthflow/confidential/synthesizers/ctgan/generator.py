"""CTGAN's conditional generator, as a network that can be trained."""

import torch
from torch import Tensor, nn

from synthflow.confidential.training.features import Features
from synthflow.public.models.generator import ConditionalGenerator, Layer

LATENT = 16
LAYERS = 2
LARGEST_LOGIT = 30.0
FIRST_LOGITS = 0.3
"""About how far the untrained network moves a logit."""
MATCHING_STEP = 0.3


class Generator(nn.Module):
    """It starts out close to independent columns with the noisy marginals."""

    def __init__(self, features: Features, width: int) -> None:
        super().__init__()
        self.features = features
        self.condition = nn.Parameter(torch.randn(LATENT, features.size))
        self.hidden = [nn.Linear(LATENT + depth * width, width) for depth in range(LAYERS)]
        self.add_module("layers", nn.ModuleList(self.hidden))
        inputs = LATENT + LAYERS * width
        self.output = nn.Parameter(FIRST_LOGITS * torch.randn(inputs, features.size) / inputs**0.5)
        self.bias = nn.Parameter(features.mass.log())
        self.to(features.device)

    def chances(self, rows: int) -> Tensor:
        """(rows, cells): each row's distribution over every column's cells."""
        features = self.features
        given = torch.multinomial(features.mass.cpu(), rows, replacement=True).to(features.device)
        state = torch.randn(rows, LATENT).to(features.device)
        state = state + features.per_cell(self.condition).T[given]
        for layer in self.hidden:
            state = torch.cat([state, layer(state).relu()], dim=1)
        logits = state @ features.per_cell(self.output) + self.bias
        odds = logits.clamp(-LARGEST_LOGIT, LARGEST_LOGIT).exp()
        # In the condition's own column, only the given cell is left.
        odds = odds * (1 - features.membership[given] @ features.membership.T)
        odds = odds.scatter(1, given[:, None], 1)
        return odds / (odds @ features.membership @ features.membership.T)

    def chosen(self, chances: Tensor) -> Tensor:
        """(rows, cells) indicators of cells drawn with these chances."""
        features = self.features
        columns = len(features.starts)
        # Each column's chances add up to one, so column c lies between c and c + 1.
        places = (torch.rand(len(chances), columns) + torch.arange(columns)).to(features.device)
        cells = torch.searchsorted(chances.detach().cumsum(dim=1), places)
        cells = cells.clamp(features.starts, features.ends - 1)
        return features.indicators(cells - features.starts)

    @torch.no_grad()
    def fakes(self, rows: int) -> Tensor:
        """(rows, features)"""
        return self.features.of(self.chosen(self.chances(rows)))

    @torch.no_grad()
    def match_marginals(self, rows: int) -> float:
        """Move the biases towards the noisy marginals. Returns the share of cells that were off."""
        wanted, found = self.features.mass, self.chances(rows).mean(dim=0)
        self.bias.add_(MATCHING_STEP * (wanted / found).log().clamp(-1, 1))
        return float((wanted - found).abs().sum() / (2 * wanted.sum()))

    @torch.no_grad()
    def sampler(self) -> ConditionalGenerator:
        return ConditionalGenerator(
            self.features.marginals,
            self.features.per_cell(self.condition).T.numpy(force=True),
            tuple(_layer(layer.weight.T, layer.bias) for layer in self.hidden),
            _layer(self.features.per_cell(self.output), self.bias),
        )


def _layer(weights: Tensor, bias: Tensor) -> Layer:
    return Layer(weights.numpy(force=True), bias.numpy(force=True))
