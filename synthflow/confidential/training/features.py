"""How networks see a row: the indicators of its cells, and a score for each number.

Scores let a network find a trend without learning every cell on its own.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from synthflow.public.arrays import Floats
from synthflow.public.encoding import Marginal
from synthflow.public.schema import NumericColumn, Schema

LARGEST_SCORE = 3.0
SCORE_WEIGHT = 1.0


class Features:
    """Made from noisy marginals, and so public. All columns' cells lie end to end."""

    def __init__(self, marginals: Sequence[Marginal], schema: Schema, device: str) -> None:
        self.marginals = tuple(marginals)
        self.partitions = [marginal.cells for marginal in marginals]
        self.device = device
        sizes = [cells.size for cells in self.partitions]
        membership = np.repeat(np.eye(len(sizes)), sizes, axis=0)
        numeric = [isinstance(schema.modelled[each.column], NumericColumn) for each in marginals]
        scores = np.concatenate([_scores(marginal) for marginal in marginals])

        self.starts = torch.tensor(np.cumsum(sizes) - sizes, device=device)
        """(columns,) each column's first cell."""
        self.ends = torch.tensor(np.cumsum(sizes), device=device)
        self.membership = self._tensor(membership)
        """(cells, columns) 1 where the cell is the column's."""
        self.mass = self._tensor(np.concatenate([each.cell_mass for each in marginals]).clip(1e-12))
        """(cells,) summing to one within each column."""
        self._scores = self._tensor(SCORE_WEIGHT * scores[:, None] * membership[:, numeric])
        self.size = sum(self._scores.shape)

    def indicators(self, codes: Tensor) -> Tensor:
        """(rows, columns) codes to (rows, cells) zeros and ones."""
        return self.mass.new_zeros(len(codes), len(self.mass)).scatter_(1, codes + self.starts, 1)

    def of(self, indicators: Tensor) -> Tensor:
        """(rows, cells) to (rows, size), with a mean of zero."""
        return torch.cat([indicators - self.mass, indicators @ self._scores], dim=1)

    def per_cell(self, weights: Tensor) -> Tensor:
        """(any, size) weights of features to (any, cells): what each cell adds to their sum."""
        of_cells, of_scores = weights.split(list(self._scores.shape), dim=1)
        return of_cells + of_scores @ self._scores.T

    def _tensor(self, array: Floats) -> Tensor:
        return torch.tensor(array, dtype=torch.float32, device=self.device)


def _scores(marginal: Marginal) -> Floats:
    """(cells,) each cell's mean value, standardised. A gap lies at the column's mean."""
    mass = marginal.mass[:-1]
    offsets = marginal.centres - marginal.centres @ mass / (mass.sum() or 1)
    means = np.bincount(marginal.cells.of_bin, np.append(offsets * mass, 0)) / marginal.cell_mass
    deviation = np.sqrt(marginal.cell_mass @ means**2)
    scores = (means / (deviation or 1)).clip(-LARGEST_SCORE, LARGEST_SCORE)
    return scores - marginal.cell_mass @ scores
