"""Every figure of a release's report, from its noisy scorecard and its synthetic table alone."""

from dataclasses import dataclass

from synthflow.public.arrays import Columns
from synthflow.public.guarantee import Balance
from synthflow.public.schema import Schema
from synthflow.public.scorecard import Scorecard
from synthflow.public.selection import Standing
from synthflow.public.verdict import Verdict
from synthflow.report.release import uses
from synthflow.report.release.associations import Associations, compare_associations
from synthflow.report.release.prediction import Prediction, compare_prediction
from synthflow.report.release.queries import Queries, compare_queries
from synthflow.report.release.repairs import Repairs, find_repairs
from synthflow.report.release.tables import Tables, compare_tables


@dataclass(frozen=True)
class Evidence:
    """All that a report knows of a table."""

    schema: Schema
    synthetic: Columns
    scorecard: Scorecard
    standings: tuple[Standing, ...]
    spending: dict[str, float]
    """Each step's share of the budget."""


class Figures(Verdict):
    tables: Tables
    queries: tuple[Queries, ...]
    associations: Associations | None
    prediction: Prediction | None
    repairs: Repairs
    spending: dict[str, float]
    candidates: tuple[Standing, ...]


def work_out(evidence: Evidence, balance: Balance) -> Figures:
    card, synthetic = evidence.scorecard, evidence.synthetic
    tables = compare_tables(card.counts, synthetic, int(card.rows.value))
    queries = compare_queries(evidence.schema, card, synthetic)
    associations = compare_associations(card.links, card.rows, synthetic) if card.links else None
    prediction = compare_prediction(card.prediction, synthetic) if card.prediction else None
    verdicts = (
        uses.of_counts(tables),
        uses.of_averages(queries) if card.averages else None,
        uses.of_associations(associations) if associations else None,
        uses.of_prediction(prediction) if prediction else None,
    )
    return Figures(
        balance=balance,
        uses=tuple(filter(None, verdicts)),
        tables=tables,
        queries=tuple(queries),
        associations=associations,
        prediction=prediction,
        repairs=find_repairs(card),
        spending=evidence.spending,
        candidates=evidence.standings,
    )
