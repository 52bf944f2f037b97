"""What the mixture is held to: noisy answers, and a prior for all that they leave open."""

from collections.abc import Sequence

import numpy as np

from synthflow.confidential.oracle import Noisy
from synthflow.confidential.synthesizers.columns import Estimates
from synthflow.confidential.synthesizers.mosaic.contrasts import Contrasts
from synthflow.confidential.synthesizers.mosaic.moments import Moment, reach_for
from synthflow.confidential.synthesizers.mosaic.trends import Trend, Trends
from synthflow.public.arrays import Floats, Ints
from synthflow.public.embedding import Embedding
from synthflow.public.encoding import Marginal
from synthflow.public.matrices import as_correlation
from synthflow.public.pairs import PairLayout

# Precisions of a correlation between two contrasts, which can be read as numbers of rows.
UNMEASURED_PRIOR = 1000.0
TREND_PRIOR = 500.0
FINEST_RANGE, FINEST_PER_SIGNAL = (6e4, 5e5), 50
"""No answer counts for more: the descent would then be too stiff to heed the others."""

LEAST_STRENGTH = 0.015
"""Of the dependence in a table that was picked, however little its noisy counts show."""
CORRELATION_DOUBT = 0.015
"""How far the correlation between cells may be from the one between values."""
TREND_DOUBT = 0.05
"""What shortening may have taken off a trend, as a share of it."""
MARGINAL_NOISE = 0.5
"""Of a cell's mass after denoising, against one raw count's."""


class Products:
    """Noisy means of the products of two features, each weighted by its precision."""

    def __init__(self, features: Floats, owners: Ints) -> None:
        """`features` is (cells, features): what a cell adds to each feature of its own column."""
        self.features, self.owners = features, owners
        self.precision, self.weighted = np.zeros((2, features.shape[1], features.shape[1]))

    def add(self, rows: Ints, columns: Ints, means: Floats, variances: Floats | float) -> None:
        block = np.ix_(rows, columns)
        for matrix, term in (self.precision, 1 / variances), (self.weighted, means / variances):
            matrix[block] += term
            matrix.T[block] += term


class Evidence:
    def __init__(
        self, estimates: Estimates, marginals: Sequence[Marginal], layout: PairLayout
    ) -> None:
        self.marginals, self.layout, self.rows = tuple(marginals), layout, estimates.rows
        self._numbers = {marginal.column: number for number, marginal in enumerate(marginals)}
        self._contrasts = [
            Contrasts.of(histogram, marginal, reach_for(estimates))
            for histogram, marginal in zip(estimates.histograms, marginals, strict=True)
        ]
        self._degrees = np.concatenate([each.degrees for each in self._contrasts])
        owners = np.repeat(np.arange(len(marginals)), [len(c.degrees) for c in self._contrasts])
        self._places = [np.flatnonzero(owners == number) for number in range(len(marginals))]
        self.masses = [marginal.cell_mass for marginal in marginals]
        mass = np.concatenate(self.masses)
        self._view_mass = mass @ layout.spread
        self._finest = np.clip(FINEST_PER_SIGNAL * estimates.signal, *FINEST_RANGE)
        noise = MARGINAL_NOISE / estimates.signal
        self.mass_precision = 1 / (noise**2 + mass / self._finest / 2)
        self.tables = Products(layout.spread, layout.owners.repeat(layout.sizes))
        """Of the views' cells."""
        self.correlations = Products(np.zeros((len(mass), len(owners))), owners)
        """Of the columns' contrasts."""
        for span, places, each in zip(layout.spans, self._places, self._contrasts, strict=False):
            self.correlations.features[span, places] = each.values
        self.apart = owners[:, None] != owners
        """Whether two contrasts are of different columns."""
        self.prior = UNMEASURED_PRIOR * self.apart
        """How sure it is that two contrasts are related only by way of the others."""

    def add_correlations(self, products: Moment) -> None:
        kept, lines, _ = self._lines(products.embedding.columns)
        correlation = as_correlation(products.in_columns(products.sigma))[np.ix_(kept, kept)]
        variance = products.sigma**2 + CORRELATION_DOUBT**2
        once = np.where(np.less.outer(lines, lines), variance, np.inf)
        self.correlations.add(lines, lines, correlation, once)
        self._loosen(lines, lines, 0)

    def add_tables(self, pairs: Sequence[tuple[int, int]], tables: Sequence[Noisy]) -> None:
        for views, table in zip(pairs, tables, strict=True):
            self._add_table(views, table)

    def add_trends(self, trends: Trends, answer: Noisy, rng: np.random.Generator) -> None:
        for trend in trends.read(answer, self.rows, self.marginals, rng):
            self._add_trend(trend, trends.embedding)

    def _add_table(self, views: tuple[int, int], table: Noisy) -> None:
        shares, sigma = table.values / self.rows, table.sigma / self.rows
        rows, columns = (np.r_[self.layout.spans[view]] for view in views)
        independent = np.outer(self._view_mass[rows], self._view_mass[columns])
        self.tables.add(rows, columns, shares, sigma**2 + independent / self._finest)
        rows, columns = map(self._shown_by, views)
        roughness = np.outer(self._degrees[rows], self._degrees[columns])
        # The squared correlations of all contrasts add up to this, and the smooth ones get most.
        strength = np.sum(((shares - independent) ** 2 - sigma**2) / (independent + sigma))
        variances = max(strength, LEAST_STRENGTH) / roughness / np.sum(1 / roughness)
        self._loosen(rows, columns, 1 / variances)

    def _add_trend(self, trend: Trend, embedding: Embedding) -> None:
        number = self._numbers[trend.column]
        kept, lines, (mean, deviation) = self._lines(embedding.columns, apart_from=trend.column)
        heights = np.ptp(self._contrasts[number].values[:, trend.groups], axis=0)
        offset = (mean - embedding.centre[kept]) / embedding.scale[kept]
        scale = np.outer(heights, embedding.scale[kept] / deviation)
        correlation = (trend.sums[:, kept] - np.outer(trend.mass, offset)) * scale
        variance = (trend.sigma * scale) ** 2 + (TREND_DOUBT * correlation) ** 2 + 1 / self._finest
        contrasts = self._places[number][trend.groups]
        self.correlations.add(contrasts, lines, correlation, variance)
        self._loosen(contrasts, lines, TREND_PRIOR)

    def _shown_by(self, view: int) -> Ints:
        """A coarser view of k cells shows little of any but the first k − 1 contrasts."""
        places = self._places[self.layout.owners[view]]
        return places if view < len(self.marginals) else places[: self.layout.sizes[view] - 1]

    def _lines(
        self, names: Sequence[str], apart_from: str | None = None
    ) -> tuple[Ints, Ints, Floats]:
        """Which of these columns have a line, its place among contrasts, its mean and deviation."""
        found = [
            (j, self._places[self._numbers[name]][line.place], line.mean, line.deviation)
            for j, name in enumerate(names)
            if name != apart_from and (line := self._contrasts[self._numbers[name]].line)
        ]
        fields = np.reshape(found, (-1, 4)).T
        return fields[0].astype(int), fields[1].astype(int), fields[2:]

    def _loosen(self, rows: Ints, columns: Ints, precision: Floats | float) -> None:
        block = np.ix_(rows, columns)
        self.prior[block] = self.prior.T[block] = np.minimum(self.prior[block], precision)
