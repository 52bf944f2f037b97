"""The conditional generator that both GANs train."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from synthflow.public.arrays import Columns, Floats, Ints, Stored
from synthflow.public.encoding import Marginal
from synthflow.public.models.drawing import resampled, softmax_draws

ROWS_AT_ONCE = 8192


@dataclass(frozen=True, eq=False)
class Layer:
    weights: Stored
    """(inputs, outputs)"""
    bias: Stored
    """(outputs,)"""

    def __call__(self, inputs: Floats) -> Floats:
        return inputs @ self.weights + self.bias


@dataclass(frozen=True, eq=False)
class ConditionalGenerator:
    """A row is given one cell of one column, its condition. A network chooses the other cells."""

    marginals: tuple[Marginal, ...]
    conditions: Stored
    """(cells, latent) the centre of the network's random input, for all columns' cells in turn."""
    hidden: tuple[Layer, ...]
    """Each layer's rectified output is appended to its input."""
    output: Layer
    """Gives the logits of all columns' cells."""
    kind: Literal["conditional_generator"] = "conditional_generator"

    def draw(self, rows: int, rng: np.random.Generator) -> Columns:
        masses = np.concatenate([marginal.cell_mass for marginal in self.marginals])
        given = resampled(masses / masses.sum(), rows, rng)
        parts = np.split(given, range(ROWS_AT_ONCE, rows, ROWS_AT_ONCE))
        codes = np.hstack([self._codes(part, rng) for part in parts])
        return {
            marginal.column: marginal.values(each, rng)
            for marginal, each in zip(self.marginals, codes, strict=True)
        }

    def _codes(self, given: Ints, rng: np.random.Generator) -> Ints:
        """(columns, rows)"""
        state = self.conditions[given]
        state += rng.standard_normal(state.shape, np.float32)
        for layer in self.hidden:
            state = np.hstack([state, layer(state).clip(0)])
        logits, codes, start = self.output(state), [], 0
        for marginal in self.marginals:
            end = start + marginal.cells.size
            is_given = (start <= given) & (given < end)
            codes.append(
                np.where(is_given, given - start, softmax_draws(logits[:, start:end], rng))
            )
            start = end
        return np.stack(codes)
