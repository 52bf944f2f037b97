"""The choices that one fit made, kept so that the same questions can be put to other rows."""

from dataclasses import dataclass

from synthflow.confidential.oracle import Noisy, Oracle
from synthflow.confidential.synthesizers.mosaic.moments import MEANS_SHARE
from synthflow.confidential.synthesizers.mosaic.pairs import Pair, count_pairs
from synthflow.public.arrays import Stored
from synthflow.public.embedding import Embedding
from synthflow.public.encoding import Cells, Marginal
from synthflow.public.pairs import PairLayout
from synthflow.public.schema import NumericColumn, Schema

COLUMNS_SHARE = 0.3
MOMENTS_SHARE = 0.42
"""Where all columns are numeric. It falls with their share, and the pairs get the rest."""


def budget_shares(schema: Schema) -> tuple[float, float]:
    """The columns' share, and the moments'."""
    columns = schema.modelled.values()
    if len(columns) == 1:
        return 1, 0
    numeric = sum(isinstance(column, NumericColumn) for column in columns) / len(columns)
    return COLUMNS_SHARE, MOMENTS_SHARE * numeric**0.7


@dataclass(frozen=True)
class Answers:
    columns: list[Noisy]
    means: Noisy | None
    products: Noisy | None
    pairs: list[Noisy]


@dataclass(frozen=True, eq=False)
class Design:
    bins: tuple[Cells, ...]
    marginals: tuple[Marginal, ...]
    coarser: tuple[tuple[int, Stored], ...] = ()
    pairs: tuple[Pair, ...] = ()
    means: Embedding | None = None
    products: Embedding | None = None

    @property
    def layout(self) -> PairLayout:
        return PairLayout([marginal.cells for marginal in self.marginals], self.coarser)

    def ask(self, oracle: Oracle) -> Answers:
        """Spend what the Oracle has left. No question depends on the answer to another."""
        for_columns, for_moments = (share * oracle.rho for share in budget_shares(oracle.schema))
        columns = oracle.count([[cells] for cells in self.bins], for_columns)
        means = products = None
        if self.means:
            means = oracle.sum_vectors(self.means, for_moments * MEANS_SHARE)
        if self.products:
            products = oracle.sum_products(self.products, for_moments * (1 - MEANS_SHARE))
        pairs = count_pairs(oracle, self.layout, self.pairs, oracle.rho) if self.pairs else []
        return Answers(columns, means, products, pairs)
