"""The Oracle: noisy answers about a real table, until its budget is spent.

Callers describe a question with public objects. The Oracle computes the answer, knows how far
one patient can move it, and adds the noise. No caller states a sensitivity or sees a row.
"""

import copy
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Self

import numpy as np

from synthflow.confidential.data.table import Table
from synthflow.confidential.mechanisms import noise
from synthflow.confidential.mechanisms.budget import Budget
from synthflow.confidential.mechanisms.exponential import Exponential
from synthflow.confidential.mechanisms.gaussian import Gaussian
from synthflow.confidential.mechanisms.threshold import Threshold
from synthflow.confidential.partitions.partitioned import Partitioned
from synthflow.confidential.statistics import moments, terms
from synthflow.confidential.statistics.counts import Counter, OfRows
from synthflow.confidential.statistics.statistic import Statistic
from synthflow.confidential.statistics.votes import Votes
from synthflow.confidential.training.plan import Plan
from synthflow.public import domains
from synthflow.public.arrays import Floats
from synthflow.public.embedding import Embedding
from synthflow.public.encoding import Cells
from synthflow.public.groups import Groups
from synthflow.public.pairs import PairLayout
from synthflow.public.probes import Probe
from synthflow.public.schema import CategoryColumn, NumericColumn, Schema, ValueColumn
from synthflow.public.signal import ROWS_SHARE

if TYPE_CHECKING:
    from torch import Tensor, nn

    from synthflow.confidential.training.features import Features
    from synthflow.confidential.training.rows import RowLoss
    from synthflow.confidential.training.sealed.examples import Examples
    from synthflow.public.predictors.encoders import Encoder

PATIENTS_SHARE = 0.0025


@dataclass(frozen=True)
class Noisy:
    """A private answer, and the standard deviation of the noise in each of its numbers."""

    values: Floats
    sigma: float


@dataclass(frozen=True)
class Census:
    """Noisy sizes of the table. `rows` and `patients` are at least 1."""

    rows: int
    left_out: int
    """Rows that the repair could not keep."""
    sigma: float
    """The noise in `rows` and `left_out`."""
    patients: int


class Oracle:
    def __init__(self, table: Table | Partitioned, budget: Budget) -> None:
        """Take the census and complete the schema, from the budget. `table` is already bounded."""
        self.rng = noise.public_generator()
        self._budget = budget
        table = Partitioned.of(table) if isinstance(table, Table) else table
        self._answer_about(table)
        self.census = self._take_census(budget.rho)
        if table.schema.open_columns:
            self._answer_about(table.within(self._find_domains()))
        self.warnings = domains.lost_column_warnings(table.schema, self.schema)

    @property
    def rho(self) -> float:
        """The budget that is left."""
        return self._budget.rho

    def portion(self, rho: float) -> Self:
        """An Oracle on the same table that takes `rho` of this one's budget."""
        portion = copy.copy(self)
        portion._budget = self._budget.portion(rho)  # noqa: SLF001
        return portion

    def without_rules(self) -> Self:
        """An Oracle on the same budget, for a synthesizer: it answers about the free columns."""
        free = copy.copy(self)
        if self.schema.rules:
            free._answer_about(self._table.freed())  # noqa: SLF001
        return free

    def sigma(self, rho: float, tables: int = 1) -> float:
        """The noise that `count` would add. Asking costs nothing."""
        return Gaussian(self.schema.max_rows * tables**0.5, rho).sigma

    def count(self, tables: Sequence[Sequence[Cells]], rho: float) -> list[Noisy]:
        """The rows in each cell of each table, which has an axis for each of its partitions."""
        noisy = self._measure(self._counter.tables(tables), rho)
        shapes = [tuple(cells.size for cells in axes) for axes in tables]
        parts = np.split(noisy.values, np.cumsum([np.prod(shape) for shape in shapes])[:-1])
        return [Noisy(part.reshape(s), noisy.sigma) for part, s in zip(parts, shapes, strict=True)]

    def count_repairs(self, rho: float) -> Noisy:
        """(columns, 2): each modelled column's invalid cells, and its clamped ones."""
        return self._measure(self._counter.repairs(), rho)

    def count_lengths(self, embedding: Embedding, cuts: Floats, rho: float) -> Noisy:
        """(cuts + 1,): the rows by the length of their vectors, before those are shortened."""
        return self._sum(partial(moments.length_counts, embedding, cuts), embedding.columns, rho)

    def sum_vectors(self, embedding: Embedding, rho: float) -> Noisy:
        """(dimensions,): the sum of the rows' vectors."""
        return self._sum(partial(moments.vector_sum, embedding), embedding.columns, rho)

    def sum_vectors_by(self, groups: Groups, embedding: Embedding, rho: float) -> Noisy:
        """(groups, dimensions): the sum of each row's weighted indicators times its vector."""
        columns = {*embedding.columns, *(cells.column for cells in groups.partitions)}
        return self._sum(partial(moments.group_sums, groups, embedding), columns, rho)

    def sum_products(self, embedding: Embedding, rho: float) -> Noisy:
        """(dimensions, dimensions): the sum of each row's vector times itself."""
        return self._sum(partial(moments.product_sum, embedding), embedding.columns, rho)

    def sum_terms(self, probe: Probe, rho: float) -> Noisy:
        """(terms,): the sum of each of the probe's terms over the rows."""
        return self._sum(partial(terms.term_sums, probe), self.schema.modelled, rho)

    def pick_pairs(
        self, layout: PairLayout, expected: Floats, handicaps: Floats, picks: int, rho: float
    ) -> list[tuple[int, int]]:
        """Pairs of views whose tables `expected` gets most wrong, no two with a column in common.

        `expected` holds counts for all of the layout's cells against all. A pair's score is its
        summed absolute error less its entry in `handicaps`, which is (views, views).
        """
        errors = self._counter.pair_errors(layout, expected)
        scores = errors.values - np.rint(handicaps).astype(np.int64)
        mechanism = Exponential(errors.sensitivity * self.schema.max_rows, rho / picks)
        pairs, chosen = layout.pairs, []
        for _ in range(picks):
            self._budget.spend(mechanism.rho)
            pair = pairs[mechanism.release(scores[pairs[:, 0], pairs[:, 1]])]
            chosen.append((int(pair[0]), int(pair[1])))
            pairs = pairs[~np.isin(layout.owners[pairs], layout.owners[pair]).any(axis=1)]
        return chosen

    def gradients(
        self, network: "nn.Module", loss: "RowLoss", cells: Sequence[Cells], plan: Plan, rho: float
    ) -> Iterator[int]:
        """DP-SGD. Each step sets the network's `grad` to a noisy gradient of the mean loss per row.

        It then yields the step's number, for the caller to move the weights.
        """
        from synthflow.confidential.training.sealed.descent import noisy_gradients

        budget = self._budget.portion(rho)
        return noisy_gradients(self._counter, budget, self.census.rows, network, loss, cells, plan)

    def teachers(
        self, features: "Features", count: int
    ) -> Callable[["Tensor", "Tensor", float], Noisy]:
        """Deal the patients out to `count` teachers, which costs nothing until they vote.

        The result takes generated rows to train them against, rows to vote on, both as features,
        and a ρ. It gives the votes for "real" that each of the latter got.
        """
        from synthflow.confidential.training.sealed.teachers import Teachers

        teachers = Teachers(self._counter, features, count, self.census.rows)
        return lambda fakes, queries, rho: self._measure(teachers.votes(fakes, queries), rho)

    def examples(self, encoder: "Encoder", target: str, device: str) -> "Examples":
        """The rows as a model's vectors and targets. Asking about them spends this budget."""
        from synthflow.confidential.training.sealed.examples import Examples

        rows = self._counter.usable
        return Examples(rows, encoder, target, device, self._budget, self._measure, self.census)

    def _answer_about(self, table: Partitioned) -> None:
        self.schema: Schema = table.schema
        self._table = table
        self._counter = Counter(table)

    def _sum(self, statistic: OfRows, columns: Iterable[str], rho: float) -> Noisy:
        return self._measure(self._counter.summed(statistic, columns), rho)

    def _measure(self, statistic: Statistic, rho: float) -> Noisy:
        rows_each = 1 if statistic.per_patient else self.schema.max_rows
        mechanism = Gaussian(statistic.sensitivity * rows_each, rho)
        self._budget.spend(rho)
        noisy = mechanism.release(statistic.values)
        return Noisy(noisy * statistic.unit, mechanism.sigma * statistic.unit)

    def _take_census(self, rho: float) -> Census:
        noisy = self._measure(self._counter.rows(), rho * ROWS_SHARE)
        rows, left_out = max(int(noisy.values[0]), 1), max(int(noisy.values[1]), 0)
        patients = rows
        if self.schema.max_rows > 1:
            patients = int(self._measure(self._counter.patients(), rho * PATIENTS_SHARE).values[0])
        return Census(rows, left_out, noisy.sigma, max(patients, 1))

    def _find_domains(self) -> Schema:
        columns = self.schema.open_columns
        rho = domains.rho_per_column(self.schema, self.rho)
        delta = self._budget.take_delta() / len(columns)
        found: dict[str, ValueColumn | None] = {}
        for name, column in columns.items():
            votes = Votes(self._counter.parts, name)
            if isinstance(column, CategoryColumn):
                found[name] = self._find_labels(column, votes, rho, delta)
            elif isinstance(column, NumericColumn):
                octaves = domains.Octaves(column)
                noisy = self._measure(votes.by_octave(octaves), rho)
                found[name] = octaves.bounded(noisy.values, noisy.sigma)
        return domains.completed(self.schema, {k: c for k, c in found.items() if c is not None})

    def _find_labels(
        self, column: CategoryColumn, votes: Votes, rho: float, delta: float
    ) -> CategoryColumn | None:
        mechanism = Threshold(rho * domains.THRESHOLD_SHARE, delta)
        self._budget.spend(mechanism.rho)
        labels = mechanism.release(votes.by_label())
        others = self._measure(votes.outside(labels), rho - mechanism.rho)
        has_others = float(others.values[0]) > domains.LIKELY_FILLED * others.sigma
        return domains.with_labels(column, list(labels), has_others) if labels else None
