"""An Oracle whose answers are running totals: each of its questions has a tree."""

import math
from collections.abc import Sequence
from typing import Any, NoReturn

from synthflow.confidential.data.table import Table
from synthflow.confidential.mechanisms.budget import Budget
from synthflow.confidential.mechanisms.tree import Tree
from synthflow.confidential.oracle import Noisy, Oracle
from synthflow.confidential.statistics.statistic import Statistic
from synthflow.errors import RunError


class RunningOracle(Oracle):
    """Adds a night's arrivals to the trees. Every night must ask the same, in the same order.

    So every night is handed the trees' whole ρ, which pays for each question once for all nights.
    """

    def __init__(self, arrivals: Table, rho: float, nights: int, earlier: Sequence[Tree]) -> None:
        self.trees: list[Tree] = []
        """One for each question so far. Portions of this Oracle add to the same list."""
        self._nights, self._earlier = nights, earlier
        super().__init__(arrivals, Budget(rho, math.inf, lambda _spent: None))

    def _measure(self, statistic: Statistic, rho: float) -> Noisy:
        self._budget.spend(rho)
        # This holds for a count of patients too: each may arrive on `max_rows` nights.
        tree = Tree.planted(statistic.sensitivity * self.schema.max_rows, rho, self._nights)
        if self._earlier:
            tree = self._next_tree(tree, statistic)
        tree = self._with_tonight(tree, statistic)
        self.trees.append(tree)
        return Noisy(tree.total * statistic.unit, tree.sigma * statistic.unit)

    def _with_tonight(self, tree: Tree, statistic: Statistic) -> Tree:
        return tree.grown(statistic.values)

    def _next_tree(self, wanted: Tree, statistic: Statistic) -> Tree:
        tree = next(iter(self._earlier[len(self.trees) :]), None)
        if (
            tree is None
            or tree.total.shape != statistic.values.shape
            or not math.isclose(tree.gaussian.sensitivity, wanted.gaussian.sensitivity)
            or not math.isclose(tree.gaussian.rho, wanted.gaussian.rho)
        ):
            raise RunError(
                "This synthflow asks other questions than the one that began the horizon. "
                "Go back to that version until the horizon ends."
            )
        return tree

    def _no_sum(self, *_arguments: Any, **_keywords: Any) -> NoReturn:
        raise RunError("Only sums over rows have running totals. All else would pay every night.")

    pick_pairs = gradients = teachers = _find_domains = _no_sum


class RecallingOracle(RunningOracle):
    """Gives the trees' totals as they stand. It draws no noise."""

    def _with_tonight(self, tree: Tree, statistic: Statistic) -> Tree:
        return tree
