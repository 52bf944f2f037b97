"""A scorecard that the first night's synthetic table places for the whole horizon.

It has no predictor: one that was trained on that table would say nothing of a later one.
"""

from dataclasses import dataclass
from typing import Self

from synthflow.confidential import scoring
from synthflow.confidential.oracle import Oracle
from synthflow.public.arrays import Columns
from synthflow.public.estimates import Measured
from synthflow.public.focus import Focus
from synthflow.public.probes import Averages, Links
from synthflow.public.schema import Schema
from synthflow.public.scorecard import Axis, Scorecard


@dataclass(frozen=True, eq=False)
class Placement:
    axes: tuple[Axis, ...]
    pairs: tuple[tuple[Axis, Axis], ...]
    averages: Averages | None
    links: Links | None

    @classmethod
    def by(cls, synthetic: Columns, schema: Schema, target: str | None) -> Self:
        axes, pairs = scoring.place_counts(schema, [synthetic], target)
        numeric = scoring.numeric_columns(schema)
        averages = Averages.placed_by(synthetic, numeric) if numeric else None
        links = Focus(schema, axes, synthetic, target).links() if len(axes) > 1 else None
        return cls(axes, pairs, averages, links)

    def ask(self, oracle: Oracle) -> Scorecard:
        """Spend what the Oracle has left."""
        shares = scoring.scorecard_shares(oracle.schema, target=None)
        rhos = {part: share * oracle.rho for part, share in shares.items()}
        repairs = oracle.count_repairs(rhos["repairs"])
        averages = links = None
        if self.averages:
            averages = scoring.sums(oracle, self.averages, rhos["averages"])
        if self.links:
            links = scoring.sums(oracle, self.links, rhos["associations"])
        return Scorecard(
            rows=Measured(oracle.census.rows, oracle.census.sigma),
            counts=scoring.count_cells(oracle, self.axes, self.pairs, rhos["counts"]),
            averages=averages,
            links=links,
            prediction=None,
            repairs=repairs.values,
            repairs_sigma=repairs.sigma,
        )
