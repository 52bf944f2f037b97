"""Tree aggregation: a running total, published after every step, at one cost for all steps.

A node of height h sums 2^h steps, and is noised once, when its last step arrives. A step lies in
one node of each level, so all nodes together are one Gaussian mechanism, whose sensitivity is that
of the plain total times the root of the number of levels.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from synthflow.confidential.mechanisms.gaussian import Gaussian
from synthflow.errors import RunError
from synthflow.public.arrays import Floats, Ints, Stored


@dataclass(frozen=True, eq=False, repr=False)
class Node:
    height: int
    exact: Stored
    """Kept only until its parent is noised."""
    estimate: Stored
    """The least-squares estimate from its own noisy sum and from all of those beneath it."""

    @property
    def variance(self) -> float:
        """Of the estimate, as a share of one draw's."""
        return 1 / (2 - 0.5**self.height)


@dataclass(frozen=True, eq=False, repr=False)
class Tree:
    gaussian: Gaussian
    """Its sensitivity and its ρ are those of all nodes together."""
    levels: int
    peaks: tuple[Node, ...] = ()
    """The nodes without a parent yet, tallest first. They cover each step so far once."""

    @classmethod
    def planted(cls, sensitivity: float, rho: float, steps: int) -> Self:
        """For a patient whose changes to all steps have lengths that add up to `sensitivity`."""
        levels = steps.bit_length()
        return cls(Gaussian(sensitivity * levels**0.5, rho), levels)

    @property
    def total(self) -> Floats:
        return np.sum([peak.estimate for peak in self.peaks], axis=0)

    @property
    def sigma(self) -> float:
        """The noise in each number of the total."""
        return self.gaussian.sigma * sum(peak.variance for peak in self.peaks) ** 0.5

    def grown(self, step: Ints) -> Self:
        peaks = list(self.peaks)
        node = Node(0, step, self.gaussian.release(step).astype(float))
        while peaks and peaks[-1].height == node.height:
            node = self._parent(peaks.pop(), node)
        return replace(self, peaks=(*peaks, node))

    def _parent(self, left: Node, right: Node) -> Node:
        if left.height + 1 == self.levels:
            raise RunError("The tree has no level left that its charge paid for.")
        exact, weight = left.exact + right.exact, 1 / (2 * left.variance)
        both = self.gaussian.release(exact) + weight * (left.estimate + right.estimate)
        return Node(left.height + 1, exact, both / (1 + weight))
