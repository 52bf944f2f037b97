"""Probes: questions that turn each row, on its own, into a few bounded terms to be summed.

A synthetic table places each probe, which costs no budget. Its sums on real rows then show how
far that table is from them. Terms are worked out cell by cell and never by a matrix product,
whose rounding could depend on the other rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from synthflow.public.arrays import Columns, Floats, Stored, chunks, zero_gaps
from synthflow.public.encoding import Cells
from synthflow.public.threads import on_threads

CHUNK_ROWS = 2**14
TAIL = 0.02
"""The share of synthetic rows at each end whose values, or whose errors, are capped."""
RIDGE = 10.0


@dataclass(frozen=True, eq=False)
class Averages:
    """A term for each numeric column: its capped value, less the synthetic mean of those."""

    columns: tuple[str, ...]
    lows: Stored
    highs: Stored
    means: Stored
    deviations: Stored

    @classmethod
    def placed_by(cls, synthetic: Columns, names: Sequence[str]) -> Self:
        figures = []
        for name in names:
            values = _known(synthetic[name])
            low, high = np.quantile(values, [TAIL, 1 - TAIL])
            if low == high:  # all of a column's variety can lie in its tails
                low, high = values.min(), values.max()
            capped = values.clip(low, high)
            figures.append((low, high, capped.mean(), capped.std()))
        return cls(tuple(names), *np.array(figures).T)

    def centred_on(self, synthetic: Columns) -> Self:
        """The same caps, with the means and deviations of another table."""
        caps = zip(self.columns, self.lows, self.highs, strict=True)
        capped = (_known(synthetic[name]).clip(low, high) for name, low, high in caps)
        means, deviations = np.array([(each.mean(), each.std()) for each in capped]).T
        return replace(self, means=means, deviations=np.where(deviations, deviations, self.units))

    @property
    def bounds(self) -> Floats:
        return np.ones(len(self.columns))

    @property
    def units(self) -> Floats:
        """What a term of 1 stands for."""
        reach = np.maximum(self.highs - self.means, self.means - self.lows)
        return np.where(self.highs > self.lows, reach, 1)

    def terms(self, rows: Columns) -> Floats:
        values = np.array([rows[name] for name in self.columns], float).T
        return zero_gaps((values.clip(self.lows, self.highs) - self.means) / self.units)


@dataclass(frozen=True, eq=False)
class Halves:
    """A column cut in two, with a score from −1 to 1 whose synthetic mean is 0."""

    cells: Cells
    of_cell: Stored
    upper: str
    """Which values score above 0."""

    def scores(self, rows: Columns) -> Floats:
        return self.of_cell[self.cells.codes(rows[self.cells.column])]


@dataclass(frozen=True, eq=False)
class Links:
    """A term for every two columns: the product of their scores."""

    halves: tuple[Halves, ...]

    @property
    def pairs(self) -> list[tuple[int, int]]:
        return [(i, j) for i in range(len(self.halves)) for j in range(i)]

    @property
    def bounds(self) -> Floats:
        return np.ones(len(self.pairs))

    def terms(self, rows: Columns) -> Floats:
        scores = [each.scores(rows) for each in self.halves]
        return np.array([scores[i] * scores[j] for i, j in self.pairs]).T


@dataclass(frozen=True, eq=False)
class Predictor:
    """A ridge regression on the cells of other columns, trained on synthetic rows.

    Its two terms are the error that it saves over guessing the mean, and half of that guess's
    error. An error is a capped square; for a label, of the chances of its cells.
    """

    target: str
    labels: Cells | None
    """The target's cells, unless it is a number."""
    features: tuple[Cells, ...]
    mean: Floats
    """(outputs,)"""
    effects: tuple[Floats, ...]
    """(cells, outputs) for each feature."""
    cap: float

    @classmethod
    def trained_on(
        cls, synthetic: Columns, target: str, labels: Cells | None, features: Sequence[Cells]
    ) -> Self:
        blank = cls(target, labels, tuple(features), np.zeros(1), (), 1)
        known = ~np.isnan(synthetic[target])
        truth = blank._truth(synthetic)[known]
        mean = truth.sum(axis=0) / max(len(truth), 1)
        flags = [np.eye(c.size)[c.codes(synthetic[c.column][known])] for c in features]
        design = np.hstack(flags)
        gram = design.T @ design + RIDGE * np.eye(design.shape[1])
        weights = np.linalg.solve(gram, design.T @ (truth - mean))
        effects = np.split(weights, np.cumsum([cells.size for cells in features])[:-1])
        errors = _known(np.sum((truth - mean) ** 2, axis=1))
        # A rare label is all tail, and its errors are bounded anyway.
        cap = errors.max() if labels else np.quantile(errors, 1 - 2 * TAIL)
        return replace(blank, mean=mean, effects=tuple(effects), cap=float(cap) or 1)

    @property
    def bounds(self) -> Floats:
        return np.array([1, 0.5])

    def terms(self, rows: Columns) -> Floats:
        deviation = self._truth(rows) - self.mean
        explained = sum(
            effect[cells.codes(rows[cells.column])]
            for cells, effect in zip(self.features, self.effects, strict=True)
        )
        guess, model = (
            np.minimum(sum(miss.T**2) / self.cap, 1) for miss in (deviation, deviation - explained)
        )
        is_gap = np.isnan(rows[self.target])[:, None]
        return np.where(is_gap, 0, np.column_stack([guess - model, guess / 2]))

    def _truth(self, rows: Columns) -> Floats:
        values = rows[self.target]
        if self.labels is None:
            return values[:, None]
        return np.eye(self.labels.size)[self.labels.codes(values)]


Probe = Averages | Links | Predictor


def synthetic_sums(probe: Probe, synthetic: Columns) -> Floats:
    sums = on_threads(lambda rows: probe.terms(rows).sum(axis=0), chunks(synthetic, CHUNK_ROWS))
    return np.sum(list(sums), axis=0)


def _known(values: Floats) -> Floats:
    """The values that are no gap, or a lone 0."""
    known = values[~np.isnan(values)]
    return known if len(known) else np.zeros(1)
