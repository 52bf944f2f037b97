"""An LSTM that writes a row as a sequence of tokens: one cell for each column, in order."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from synthflow.public.arrays import Columns, Floats, Ints, Stored
from synthflow.public.encoding import Marginal
from synthflow.public.models.drawing import softmax_draws

CALIBRATION_ROWS = 30_000
CALIBRATION_STEPS = 20


@dataclass(frozen=True, eq=False)
class Recurrent:
    """The gates are in the order input, forget, cell, output, and each is `width` wide."""

    marginals: tuple[Marginal, ...]
    token_gates: tuple[Stored, ...]
    """For each column but the last (cells, 4 × width): what a token adds to the gates."""
    state_gates: Stored
    """(width, 4 × width): what the hidden state adds to them."""
    heads: tuple[Stored, ...]
    """For each column but the first (width, cells): from the hidden state to its logits."""
    biases: tuple[Stored, ...]
    """For each column (cells,): its logits where the hidden state is zero."""
    kind: Literal["recurrent"] = "recurrent"

    def draw(self, rows: int, rng: np.random.Generator) -> Columns:
        tokens = self._write(rows, lambda _, logits: softmax_draws(logits, rng))
        return {
            marginal.column: marginal.values(codes, rng)
            for marginal, codes in zip(self.marginals, tokens, strict=True)
        }

    def calibrated(self, rng: np.random.Generator) -> Self:
        """With the biases at which each column comes out as its marginal says."""
        biases = list(self.biases)

        def choose(place: int, logits: Floats) -> Ints:
            shift = _shift_to(self.marginals[place].cell_mass, logits)
            biases[place] = biases[place] + shift
            return softmax_draws(logits + shift, rng)

        self._write(CALIBRATION_ROWS, choose)
        return replace(self, biases=tuple(biases))

    def _write(self, rows: int, choose: Callable[[int, Floats], Ints]) -> list[Ints]:
        """Each column's tokens, chosen from that column's place and its (rows, cells) logits."""
        hidden = memory = np.zeros((rows, len(self.state_gates)), np.float32)
        tokens = [choose(0, np.tile(self.biases[0], (rows, 1)))]
        for token_gates, head in zip(self.token_gates, self.heads, strict=True):
            gates = token_gates[tokens[-1]] + hidden @ self.state_gates
            admit, keep, news, show = np.split(gates, 4, axis=1)
            memory = _sigmoid(keep) * memory + _sigmoid(admit) * np.tanh(news)
            hidden = _sigmoid(show) * np.tanh(memory)
            tokens.append(choose(len(tokens), hidden @ head + self.biases[len(tokens)]))
        return tokens


def _shift_to(mass: Floats, logits: Floats) -> Floats:
    """(cells,) to add to every row's logits, so that the mean of their softmaxes is `mass`."""
    odds = np.exp(logits - logits.max(axis=1, keepdims=True)) + 1e-30
    scale = np.ones(len(mass))
    for _ in range(CALIBRATION_STEPS):
        scale = mass * len(odds) / (1 / (odds @ scale) @ odds)
    return np.log(scale)


def _sigmoid(values: Floats) -> Floats:
    return (1 + np.tanh(values / 2)) / 2
