"""How long DP-SGD runs, and on how much of the table at a time."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from synthflow.confidential.oracle import Census

HIGHEST_SAMPLING_RATE = 1 / 3
"""Above this, every batch is the whole table: Opacus takes minutes to price a rate near a half."""


@dataclass(frozen=True)
class Plan:
    """Fixed before the first step, so that the noise can be fitted to the budget."""

    steps: int
    rate: float
    """The chance of each patient to be in a step's batch."""
    clip: float = 1.0
    """The length to which the summed gradient of one patient's rows is cut."""

    @classmethod
    def for_epochs(
        cls, census: "Census", epochs: float, batch_size: int, clip: float = 1.0
    ) -> Self:
        """Batches of `batch_size` patients on average, until each was seen `epochs` times."""
        rate = sampling_rate(census, batch_size)
        return cls(math.ceil(epochs / rate), rate, clip)


def sampling_rate(census: "Census", batch_size: int) -> float:
    rate = batch_size / census.patients
    return 1.0 if rate > HIGHEST_SAMPLING_RATE else rate
