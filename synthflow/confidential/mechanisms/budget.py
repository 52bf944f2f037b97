"""What a run has left of the ρ that it was charged for."""

from dataclasses import dataclass

from synthflow.errors import RunError
from synthflow.progress import Advance

_ROUNDING = 1e-11  # far inside the hair that `largest_rho` holds back


@dataclass
class Budget:
    rho: float
    highest_order: float
    """A mechanism's Rényi curve must stay under its ρα at every order up to this one."""
    on_spend: Advance
    delta: float = 0.0
    """For noisy thresholds. A portion has none."""

    def __post_init__(self) -> None:
        self._tolerance = self.rho * _ROUNDING

    def spend(self, rho: float) -> None:
        self._take(rho)
        self.on_spend(rho)

    def take_delta(self) -> float:
        """All of it, once."""
        delta, self.delta = self.delta, 0.0
        return delta

    def portion(self, rho: float) -> "Budget":
        self._take(rho)
        return Budget(rho, self.highest_order, self.on_spend)

    def _take(self, rho: float) -> None:
        if not 0 < rho <= self.rho + self._tolerance:
            raise RunError(
                "The synthesizer asked for a budget that it does not have, and was stopped. "
                "This is a fault in the synthesizer; report it to its authors."
            )
        self.rho -= rho
