"""Mosaic's sampler: rows from a mixture, whose numbers are then moved onto measured moments."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from synthflow.public.arrays import Columns, Floats, Stored
from synthflow.public.embedding import Embedding, mixed
from synthflow.public.encoding import rising
from synthflow.public.matrices import deviations, transport
from synthflow.public.models.mixture import Mixture

LEAST_POOL = 4096
"""Ranks and moments mean little among fewer rows, so a small draw is cut from a larger one."""
STEPS = 10
CARRY = 0.7
"""How much of a shift that changed no rank is carried into the next step."""


@dataclass(frozen=True, eq=False)
class Move:
    """Gives rows their correlations by a linear map, then each column its own values by rank.

    Cells are too coarse to hold columns that are nearly collinear. The move restores them.
    """

    embedding: Embedding
    correlation: Stored
    """(columns, columns), as measured through the embedding."""
    is_whole: Stored
    """(columns,) whether the values will be rounded to whole numbers."""

    def apply(self, columns: Columns) -> Columns:
        names = self.embedding.columns
        present = [np.flatnonzero(~np.isnan(columns[name])) for name in names]
        rounded = {
            name: np.rint(columns[name]) if is_whole else columns[name]
            for name, is_whole in zip(names, self.is_whole, strict=True)
        }
        scores, position = self.embedding.scores(rounded), self.embedding.scores(columns)
        in_order = [np.sort(scores[rows, j]) for j, rows in enumerate(present)]
        places = [np.sort(position[rows, j]) for j, rows in enumerate(present)]
        carried = np.zeros_like(scores)
        for _ in range(STEPS):
            wanted = position + CARRY * carried + self._shift(scores)
            ranked = [rows[rising(wanted[:, j][rows])] for j, rows in enumerate(present)]
            for j, rows in enumerate(ranked):
                scores[:, j][rows], position[:, j][rows] = in_order[j], places[j]
            carried = wanted - position
        for name, rows in zip(names, ranked, strict=True):
            rounded[name] = rounded[name].copy()
            rounded[name][rows] = np.sort(rounded[name][rows])
        return columns | rounded

    def _shift(self, scores: Floats) -> Floats:
        vectors, unmixing = self.embedding.vectors(scores), self.embedding.unmixing
        has = unmixing.T @ np.cov(vectors, rowvar=False) @ unmixing
        wanted = self.correlation * np.outer(deviations(has), deviations(has))
        return mixed(self.embedding.within_reach(scores), transport(has, wanted) - np.eye(len(has)))


@dataclass(frozen=True, eq=False)
class Mosaic:
    mixture: Mixture
    numeric: tuple[str, ...] = ()
    """The columns that vary and are numbers. Sampling noise in their tails would move a mean."""
    move: Move | None = None
    kind: Literal["mosaic"] = "mosaic"

    def draw(self, rows: int, rng: np.random.Generator) -> Columns:
        pool = self.mixture.draw(max(rows, LEAST_POOL), rng)
        for marginal in self.mixture.marginals:
            if marginal.column in self.numeric:
                pool[marginal.column] = marginal.evened(pool[marginal.column], rng)
        if self.move:
            pool = self.move.apply(pool)
        return {name: values[:rows] for name, values in pool.items()}
