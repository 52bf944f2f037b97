"""How much to measure, how finely, and how large a model: more rows or more ε buy more of each."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

SIGNAL_PER_PICK = 35
PICKS_PER_COLUMN = 4
MOST_ROUNDS = 16
MOST_CELLS_IN_ALL = 1500
"""A step's time grows with the square of this."""
STRONG_SIGNAL = 8000
"""Beyond it, what is left out errs more than the noise does."""
LEAST_COMPONENTS, MOST_COMPONENTS = 128, 2048
MOST_WORK = 4e7
"""Components times squared cells, which is what a step costs."""


@dataclass(frozen=True)
class Plan:
    rounds: int
    picks: int
    """In each round."""
    cells: int
    labels: int

    @classmethod
    def of(cls, signal: float, columns: int) -> Self:
        """`signal` is the row count over the noise that the whole budget would leave in it."""
        most = min(PICKS_PER_COLUMN * _abundance(signal), max(columns / 2, PICKS_PER_COLUMN))
        total = int(np.clip(signal / SIGNAL_PER_PICK, columns, most * columns))
        picks = min(math.ceil(total / MOST_ROUNDS), columns // 2)
        room = max(MOST_CELLS_IN_ALL // columns, 4)
        cells = int(min(np.clip(3.3 * signal**0.18, 6, 32), 110 / columns**0.5))
        rounds = min(math.ceil(total / picks), 2 * MOST_ROUNDS)
        return cls(rounds, picks, min(max(cells, 4), room), min(room, 128))

    def leaves_pairs_out(self, columns: int) -> bool:
        return self.rounds * self.picks < math.comb(columns, 2)


def components_for(signal: float, cells: int) -> int:
    wanted = min(LEAST_COMPONENTS * _abundance(signal) ** 1.5, MOST_WORK / cells**2)
    return int(np.clip(wanted, LEAST_COMPONENTS, MOST_COMPONENTS))


def _abundance(signal: float) -> float:
    return max(signal / STRONG_SIGNAL, 1) ** 0.5
