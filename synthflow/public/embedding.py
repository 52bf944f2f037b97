"""Rows as vectors of bounded length, whose moments can be measured with little noise."""

from dataclasses import dataclass

import numpy as np

from synthflow.public.arrays import Columns, Floats, Stored, zero_gaps


@dataclass(frozen=True, eq=False)
class Embedding:
    """Standardises numeric columns, cuts off their tails, mixes them, and shortens the result."""

    columns: tuple[str, ...]
    centre: Stored
    scale: Stored
    reach: float
    """The largest standard score."""
    mixing: Stored
    """(columns, columns)"""
    radius: float
    """The greatest length."""

    @property
    def unmixing(self) -> Floats:
        return np.linalg.inv(self.mixing)

    def scores(self, columns: Columns) -> Floats:
        """(rows, columns) standard scores, with a gap at 0. Each column is contiguous."""
        scores = np.array([columns[name] for name in self.columns], float).T
        scores -= self.centre
        scores /= self.scale
        return zero_gaps(scores)

    def within_reach(self, scores: Floats) -> Floats:
        return scores.clip(-self.reach, self.reach)

    def vectors(self, scores: Floats) -> Floats:
        return shortened(mixed(self.within_reach(scores), self.mixing), self.radius)


def mixed(rows: Floats, matrix: Floats) -> Floats:
    """`rows @ matrix` with each column contiguous, as in scores. Mixing layouts is slow."""
    return (matrix.T @ rows.T).T


def shortened(vectors: Floats, radius: float) -> Floats:
    return vectors * shortening(vectors, radius)


def shortening(vectors: Floats, radius: float) -> Floats:
    """(rows, 1): what scales each row down to a length of at most `radius`."""
    return (radius / np.maximum(lengths(vectors), radius))[:, None]


def lengths(vectors: Floats) -> Floats:
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
