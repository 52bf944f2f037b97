"""What every night asks: chosen on the first, from a part of the budget of its own."""

from dataclasses import dataclass
from typing import Self

from synthflow.confidential.continual.scorecard import Placement
from synthflow.confidential.oracle import Oracle
from synthflow.confidential.scoring import SCORECARD_SHARE
from synthflow.confidential.synthesizers.candidates import Candidate
from synthflow.confidential.synthesizers.mosaic.design import Answers, Design
from synthflow.confidential.synthesizers.mosaic.fitting import Settings, explore
from synthflow.public.models.model import draw
from synthflow.public.scorecard import Scorecard

CHOOSING_SHARE = 0.2
"""Of the horizon's ρ. The trees get the rest."""
PLACING_ROWS = 10_000


@dataclass(frozen=True, eq=False)
class Questions:
    design: Design
    placement: Placement

    @classmethod
    def choose(cls, oracle: Oracle, mosaic: Candidate, target: str | None) -> Self:
        """Spends all that the Oracle has."""
        assert isinstance(mosaic.settings, Settings), "only mosaic is continual"
        model, design = explore(oracle.without_rules(), mosaic.settings, mosaic.device)
        synthetic = draw(model, oracle.schema, PLACING_ROWS, oracle.rng)
        return cls(design, Placement.by(synthetic, oracle.schema, target))

    def ask(self, oracle: Oracle) -> tuple[Answers, Scorecard]:
        """Spends all that the Oracle has."""
        scorecard = self.placement.ask(oracle.portion(oracle.rho * SCORECARD_SHARE))
        return self.design.ask(oracle.without_rules()), scorecard
