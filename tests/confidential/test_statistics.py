"""One row moves each statistic by no more than its sensitivity, and some row nearly that far."""

import itertools
from functools import partial

import numpy as np
import pandas as pd
import pytest

from synthflow.confidential.partitions.partitioned import Partitioned
from synthflow.confidential.statistics import moments, terms
from synthflow.confidential.statistics.counts import Counter
from synthflow.public.embedding import Embedding
from synthflow.public.encoding import Cells
from synthflow.public.groups import Groups
from synthflow.public.pairs import PairLayout
from synthflow.public.probes import Averages, Halves, Links, Predictor
from tests import tables
from tests.confidential.data.reading import typed

AGE = Cells.per_bin("age", np.array([0, 40, 70, 110]))
BMI = Cells.per_bin("bmi", np.array([10, 25, 90]))
LAYOUT = PairLayout([AGE, BMI], [(0, np.array([0, 0, 1, 1]))])
EMBEDDING = Embedding(
    columns=("age", "bmi", "cost"),
    centre=np.array([55, 27, 0]),
    scale=np.array([15, 3, 1]),
    reach=1e9,
    mixing=np.array([[1, 0.3, 9], [-0.7, 2, 0], [0, 1e-3, 5]]),
    radius=2,
)
COST = Cells.per_bin("cost", np.array([0, 500, 1e6]))
GROUPS = Groups((AGE, BMI), np.array([3, 1, 40, 0, 0, 1, 25]), 7.5)
AVERAGES = Averages(("age", "cost"), *np.array([[20, 0], [90, 900], [50, 400], [15, 200]], float))
LINKS = Links(
    tuple(Halves(cells, np.resize([1.0, -1.0], cells.size), "") for cells in (AGE, BMI, COST))
)
PREDICTOR = Predictor("age", None, (BMI,), np.array([50]), (np.array([[0], [60], [0]]),), 900)


class Unruly(Averages):
    """Its terms break the bounds that it states."""

    def terms(self, rows):
        return super().terms(rows) * [1e9, -np.inf]


def of_rows(statistic, *question):
    return lambda counter: counter.summed(partial(statistic, *question), counter.usable.cells), 2


def summed(probe):
    return of_rows(terms.term_sums, probe)


STATISTICS = {
    "averages": summed(AVERAGES),
    "links": summed(LINKS),
    "prediction": summed(PREDICTOR),
    "unruly terms": summed(Unruly(**vars(AVERAGES))),
    "rows": (Counter.rows, 2),
    "patients": (Counter.patients, 2),
    "repairs": (Counter.repairs, 2),
    "tables": (lambda counter: counter.tables([[AGE], [BMI], [AGE, BMI]]), 2),
    "pairs": (lambda counter: counter.pair_errors(LAYOUT, np.full((9, 9), 3.4)), np.inf),
    "vectors": of_rows(moments.vector_sum, EMBEDDING),
    "products": of_rows(moments.product_sum, EMBEDDING),
    "groups": of_rows(moments.group_sums, GROUPS, EMBEDDING),
    "lengths": of_rows(moments.length_counts, EMBEDDING, np.ones(1)),
}


@pytest.fixture(scope="module")
def neighbours():
    base = tables.frame(50)
    extremes = itertools.product([-1, 999], [None, "?", 999], [0, 1e99], ["A", "?"], [True, "?"])
    extras = [pd.DataFrame([["X", *cells]], columns=base.columns) for cells in extremes]
    return [typed(pd.concat([*extra, base]), tables.schema(1)) for extra in [(), *zip(extras)]]


@pytest.mark.parametrize(("statistic", "norm"), STATISTICS.values(), ids=STATISTICS)
def test_the_sensitivity_is_true_and_tight(neighbours, statistic, norm):
    base, *others = [statistic(Counter(Partitioned.of(table))) for table in neighbours]
    largest = max(np.linalg.norm(np.ravel(each.values - base.values), norm) for each in others)
    assert 0.99 * base.sensitivity <= largest <= base.sensitivity


@pytest.mark.parametrize("weight", [2.0**32, np.nan])
def test_a_weight_that_would_overflow_is_refused(weight):
    with pytest.raises(ValueError, match="too heavy"):
        Groups((BMI,), np.array([1, weight, 1]), 1)
