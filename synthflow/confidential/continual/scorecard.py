"""A scorecard that the first night's synthetic table places for the whole horizon.

It has no predictor: one that was trained on that table would say nothing of a later one.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from synthflow.confidential import scoring
from synthflow.confidential.oracle import Oracle
from synthflow.public.arrays import Columns
from synthflow.public.estimates import Measured
from synthflow.public.focus import Focus
from synthflow.public.probes import Averages, Links
from synthflow.public.schema import Schema
from synthflow.public.scorecard import Axis, Scorecard, Sums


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


def centred_on(synthetic: Columns, scorecard: Scorecard, schema: Schema) -> Scorecard:
    """A report reads averages as departures from its own table's, so move them onto tonight's."""
    if (sums := scorecard.averages) is None:
        return scorecard
    old, rows, counts = sums.probe, scorecard.rows, scorecard.counts
    new = old.centred_on(synthetic)
    last_cells = dict(zip(schema.modelled, (each[-1] for each in counts.columns), strict=True))
    gaps = np.array([last_cells[name] * schema.modelled[name].nullable for name in old.columns])
    shifts = old.means - new.means
    values = (sums.values * old.units + (rows.value - gaps) * shifts) / new.units
    sigmas = np.hypot(sums.sigma * old.units, np.hypot(rows.sigma, counts.sigma) * shifts)
    return replace(scorecard, averages=Sums(new, values, float(np.max(sigmas / new.units))))
