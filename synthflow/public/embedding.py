"""Rows as vectors of bounded length, whose moments can be measured with little noise."""

from dataclasses import dataclass

import numpy as np

from synthflow.public.arrays import Columns, Floats, Stored


@dataclass(frozen=True, eq=False)
class Embedding:
    """Standardises numeric columns, mixes them, and shortens the result to `radius`."""

    columns: tuple[str, ...]
    centre: Stored
    scale: Stored
    mixing: Stored
    """(columns, dimensions)"""
    radius: float

    def standardised(self, columns: Columns) -> Floats:
        """(rows, columns), with a gap at the centre."""
        scores = np.column_stack([columns[name] for name in self.columns])
        scores -= self.centre
        scores /= self.scale
        scores[np.isnan(scores)] = 0
        return scores


def shortened(vectors: Floats, radius: float) -> Floats:
    """Each row scaled down to a length of at most `radius`."""
    return vectors * (radius / np.maximum(lengths(vectors), radius))[:, None]


def lengths(vectors: Floats) -> Floats:
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
