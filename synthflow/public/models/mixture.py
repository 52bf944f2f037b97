"""A mixture of product distributions over the columns' cells."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from synthflow.public.arrays import Columns, Floats, Ints, Stored
from synthflow.public.encoding import Marginal, in_strata


@dataclass(frozen=True, eq=False)
class Mixture:
    """A row picks a component, and then each of its cells on its own."""

    marginals: tuple[Marginal, ...]
    weights: Stored
    """(components,) summing to one."""
    tables: tuple[Stored, ...]
    """For each column (components, cells), each row summing to one."""
    kind: Literal["mixture"] = "mixture"

    @classmethod
    def independent(cls, marginals: tuple[Marginal, ...]) -> Self:
        return cls(marginals, np.ones(1), tuple(each.cell_mass[None] for each in marginals))

    def draw(self, rows: int, rng: np.random.Generator) -> Columns:
        components = _pick(self.weights[None], np.zeros(rows, int), rng)
        return {
            marginal.column: marginal.values(_pick(table, components, rng), rng)
            for marginal, table in zip(self.marginals, self.tables, strict=True)
        }


def _pick(table: Floats, groups: Ints, rng: np.random.Generator) -> Ints:
    """For each row an outcome from its group's line of `table`, by systematic sampling."""
    ends = np.cumsum(table, axis=1, dtype=float)
    ends = ends / ends[:, -1:] + np.arange(len(table))[:, None]
    order, groups, shares = in_strata(groups, rng)
    place = np.searchsorted(ends.ravel(), groups + shares, side="right")
    picked = np.empty(len(order), int)
    picked[order] = np.minimum(place - groups * table.shape[1], table.shape[1] - 1)
    return picked
