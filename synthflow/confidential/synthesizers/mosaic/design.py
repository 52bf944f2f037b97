"""The choices that one fit made, kept so that the same questions can be put to other rows."""

from dataclasses import dataclass
from typing import Self

from synthflow.confidential.oracle import Noisy, Oracle
from synthflow.confidential.synthesizers.mosaic.pairs import Pair, count_pairs
from synthflow.confidential.synthesizers.mosaic.trends import Trends
from synthflow.public.arrays import Stored
from synthflow.public.embedding import Embedding
from synthflow.public.encoding import Cells, Marginal
from synthflow.public.pairs import PairLayout
from synthflow.public.schema import NumericColumn, Schema

COLUMNS_SHARE = 0.26
MOMENTS_SHARE = 0.44
"""Where all columns are numeric. It falls with their share, and the pairs get the rest."""
MEANS_SHARE = 0.46
"""Of the moments' share."""


@dataclass(frozen=True)
class Shares:
    """Of the budget. A design keeps its own, so that a later version asks as it did."""

    columns: float
    means: float
    products: float

    @classmethod
    def of(cls, schema: Schema) -> Self:
        columns = schema.modelled.values()
        if len(columns) == 1:
            return cls(1, 0, 0)
        numeric = sum(isinstance(column, NumericColumn) for column in columns) / len(columns)
        moments = MOMENTS_SHARE * numeric**0.7
        return cls(COLUMNS_SHARE, moments * MEANS_SHARE, moments * (1 - MEANS_SHARE))


@dataclass(frozen=True)
class Answers:
    columns: list[Noisy]
    means: Noisy | None
    products: Noisy | None
    trends: Noisy | None
    pairs: list[Noisy]


@dataclass(frozen=True, eq=False)
class Design:
    shares: Shares
    bins: tuple[Cells, ...]
    marginals: tuple[Marginal, ...]
    coarser: tuple[tuple[int, Stored], ...] = ()
    pairs: tuple[Pair, ...] = ()
    means: Embedding | None = None
    products: Embedding | None = None
    trends: Trends | None = None

    @property
    def layout(self) -> PairLayout:
        return PairLayout([marginal.cells for marginal in self.marginals], self.coarser)

    def ask(self, oracle: Oracle) -> Answers:
        """Spend what the Oracle has left. No question depends on the answer to another."""
        rho = oracle.rho
        columns = oracle.count([[cells] for cells in self.bins], rho * self.shares.columns)
        means = products = None
        if self.means:
            means = oracle.sum_vectors(self.means, rho * self.shares.means)
        if self.products:
            products = oracle.sum_products(self.products, rho * self.shares.products)
        trends = self.trends.ask(oracle) if self.trends else None
        pairs = count_pairs(oracle, self.layout, self.pairs, oracle.rho) if self.pairs else []
        return Answers(columns, means, products, trends, pairs)
