"""A model's conditional distribution: draw rows, and keep those that meet the condition."""

import logging
from collections.abc import Callable, Mapping

import numpy as np

from synthflow.errors import InputError
from synthflow.public.arrays import Columns, length_of
from synthflow.public.schema import Schema
from synthflow.public.schema.conditions import Condition

log = logging.getLogger(__name__)

Where = Mapping[str, object]

BATCH_ROWS = 50_000
LEAST_MATCHES = 5
"""In the first batch. With fewer, the condition's share is too small to be estimated."""
MOST_DRAWS = 10**7
COMMON_SHARE = 0.01
"""A condition that is at least this common may be sampled at any length."""
TRUSTED_SIGMAS = 5


def condition_of(where: Where, schema: Schema) -> Condition:
    try:
        return Condition.parse(where, schema.modelled)
    except ValueError as error:
        raise InputError(f"where: {error}") from None


class Sieve:
    def __init__(
        self, draw: Callable[[int], Columns], condition: Condition, rows: int, noise_share: float
    ) -> None:
        """Refuse a condition that is too rare for `rows` rows.

        `noise_share` is the noise in one of the model's counts, as a share of its rows.
        """
        self._draw, self._condition = draw, condition
        self._spare = self._sift()
        matches = length_of(self._spare)
        share = matches / BATCH_ROWS
        rarity = f"it holds in {matches:,} of {BATCH_ROWS:,} rows that the model drew"
        if matches < LEAST_MATCHES:
            raise InputError(f"where: the condition is too rare: {rarity}. Widen it.")
        if share < COMMON_SHARE and rows > share * MOST_DRAWS:
            raise InputError(
                f"where: the condition is too rare for {rows:,} rows: {rarity}. Widen it, or ask "
                f"for at most {int(share * MOST_DRAWS):,} rows."
            )
        if share < min(TRUSTED_SIGMAS * noise_share, 0.5):
            log.warning("The condition is rare: %s. Such rows are mostly noise.", rarity)

    def draw(self, rows: int) -> Columns:
        batches = [self._spare]
        while sum(map(length_of, batches)) < rows:
            batches.append(self._sift())
        joined = {name: np.concatenate([each[name] for each in batches]) for name in self._spare}
        self._spare = {name: values[rows:] for name, values in joined.items()}
        return {name: values[:rows] for name, values in joined.items()}

    def _sift(self) -> Columns:
        drawn = self._draw(BATCH_ROWS)
        holds = self._condition.holds(drawn)
        return {name: values[holds] for name, values in drawn.items()}
