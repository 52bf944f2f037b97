"""Each figure against SciPy, or against a case small enough to work out on paper."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial import distance

from synthflow.confidential.evaluation import distances
from synthflow.confidential.evaluation.partitions import partition, possible
from synthflow.confidential.evaluation.prediction import Prediction
from synthflow.confidential.evaluation.yardstick import Yardstick
from synthflow.errors import InputError
from synthflow.public.schema import Schema

GAP = np.nan
NUMBER = {"type": "number", "min": -100, "max": 100, "nullable": True}
LABEL = {"type": "category", "values": ["a", "b", "c"], "nullable": True}


def schema(**columns):
    return Schema.load({"name": "paper", "unit": "row", "columns": columns})


def table(**columns):
    return {name: np.array(values, float) for name, values in columns.items()}


def scores(column, real, synthetic):
    return Yardstick(schema(x=column), table(x=real), None).score_table(table(x=synthetic))


@given(st.lists(st.integers(0, 3), min_size=2, max_size=60), st.randoms())
def test_chi_squared_is_scipys_for_tables_of_one_length(codes, random):
    real = np.bincount(codes, minlength=5)
    synthetic = np.bincount([random.randrange(4) for _ in codes], minlength=5)
    filled = np.array([real, synthetic])[:, real + synthetic > 0]
    expected = stats.chi2_contingency(filled, correction=False).statistic
    assert distances.chi_squared(real, synthetic) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    ("real", "synthetic", "expected"),
    [
        ([0, 0, 0, 1], [0, 1, 1, 1], 2**2 / 4 + 2**2 / 4),
        ([0, 0, 0, 1], [0, 1, 1, 1] * 50, 2),  # length makes no difference
        ([0, 0, 1, 1], [0, 1], 0),
        ([0, 0], [0, 2], 1 / 3 + 1),  # a label that no real row has
        ([0, 0], [0, GAP], 1 / 3 + 1),
        ([GAP, GAP], [3, 3], 4),  # an unlisted label is no gap
    ],
)
def test_chi_squared_on_paper(real, synthetic, expected):
    assert scores(LABEL, real, synthetic).chi2 == pytest.approx(expected)


def test_numbers_are_counted_by_real_decile():
    real = np.arange(100.0)
    cells = partition("x", schema(x=NUMBER).modelled["x"], real)
    assert np.bincount(cells.codes(np.append(real, GAP))).tolist() == [10] * 10 + [1]
    assert scores(NUMBER, real, real + 0.4).chi2 == 0
    assert scores(NUMBER, real, [-50] * 100).chi2 == pytest.approx(90**2 / 110 + 9 * 10)


@pytest.mark.parametrize(("real", "synthetic"), [([5, 5], [6, 4]), ([GAP, GAP], [1, 2])])
def test_a_constant_or_empty_column_still_tells_a_wrong_table(real, synthetic):
    assert scores(NUMBER, real, real).chi2 == 0
    assert scores(NUMBER, real, synthetic).chi2 == 4


def test_the_schema_rules_out_some_cells():
    columns = schema(x=LABEL, y=NUMBER | {"nullable": False}).modelled
    x, y = (possible(partition(k, c, np.array([0.0, 1])), c) for k, c in columns.items())
    assert x.tolist() == [True, True, True, False, True]
    assert y.tolist() == [True, True, False]


def test_queries_on_paper():
    errors = scores(NUMBER, [1, 3, GAP, GAP], [3, 3, 3, GAP]).query_errors
    assert errors == {
        "count": {"x": [50]},
        "sum": {"x": [125]},
        "avg": {"x": [50]},
        "histogram": {"x": [-100, 200, -50]},
    }


def test_a_true_answer_of_zero_is_left_out():
    errors = scores(NUMBER, [0.1, 0.2, -0.3], [5, 5, GAP]).query_errors
    assert errors["sum"] == errors["avg"] == {}
    assert len(errors["histogram"]["x"]) == 3  # the gap's cell is empty in the real table


def test_a_synthetic_column_of_gaps_has_a_mean_that_is_all_wrong():
    assert scores(NUMBER, [1, 3], [GAP]).query_errors["avg"] == {"x": [-100]}


def test_distances_see_dependence_at_their_own_width():
    a, b = np.array([0, 0, 1, 1]), np.array([0, 1, 0, 1])
    found = [distances.total_variation([a, b, a ^ b], [a, b, 1 - a ^ b], k) for k in (1, 2, 3, 4)]
    assert found == [0, 0, 1, None]


@pytest.mark.parametrize("labels", [3, 100_000])
def test_total_variation_is_half_the_city_block_distance(labels):
    used = np.array([0, 1, labels - 1])
    real, synthetic = np.split(np.random.default_rng(0).integers(3, size=(3, 500)), [200], axis=1)
    shares = [np.histogramdd(each.T, 3)[0].ravel() / each.shape[1] for each in (real, synthetic)]
    found = distances.total_variation(used[real], used[synthetic], 3)
    assert found == pytest.approx(distance.cityblock(*shares) / 2)


def test_correlation_error_passes_over_gaps_and_constant_columns():
    real = table(x=[1, 2, 3, 5, 9], y=[2, 1, 7, 4, GAP])
    expected = stats.pearsonr(real["x"][:4], real["y"][:4]).statistic
    constant = table(x=[1, 2], y=[3, 3])
    assert distances.correlation_error(real, constant, "xy") == pytest.approx(expected)
    assert distances.correlation_error(real, constant, "x") is None


def test_regression_on_paper():
    """With nothing to go by, a model predicts its table's mean: 1 for the real one, else 3."""
    train, test = table(y=[0, 2, GAP]), table(y=[0, 2, GAP])
    prediction = Prediction(schema(y=NUMBER), "y", train, test)
    for learner in ("linear", "trees"):
        assert prediction.excess_of_table(table(y=[2, 4]), learner) == pytest.approx(400)
        assert prediction.excess_of_table(table(y=[GAP]), learner) == pytest.approx(100)


@pytest.mark.parametrize(("synthetic", "expected"), [([0, 0], 100), ([2], 300), ([3], 300)])
def test_classification_on_paper(synthetic, expected):
    """Even chances err by 0.5, a sure label by 0 or 2."""
    prediction = Prediction(schema(y=LABEL), "y", table(y=[0, 1]), table(y=[0, 1]))
    assert prediction.excess_of_table(table(y=synthetic), "linear") == pytest.approx(expected)


@pytest.mark.parametrize("target", [NUMBER, LABEL])
def test_only_trees_miss_a_bend_that_the_synthetic_table_lost(target):
    rng = np.random.default_rng(0)

    def rows():
        x = rng.uniform(-1, 1, 1000)
        return table(x=x, y=abs(x) + rng.normal(0, 0.1, 1000) > 0.5)

    train, lost = rows(), rows() | {"x": rng.uniform(-1, 1, 1000)}
    prediction = Prediction(schema(x=NUMBER, y=target), "y", train, rows())
    assert prediction.excess_of_table(train, "trees") == 0
    assert prediction.excess_of_table(lost, "trees") > 150
    assert abs(prediction.excess_of_table(lost, "linear")) < 5


def test_a_target_that_is_predicted_without_error_has_no_excess():
    prediction = Prediction(schema(y=NUMBER), "y", table(y=[1, 1]), table(y=[1]))
    assert prediction.excess_of_table(table(y=[2]), "linear") is None


def test_a_target_of_gaps_is_refused():
    with pytest.raises(InputError, match="'y' has only gaps"):
        Prediction(schema(y=NUMBER), "y", table(y=[1, 2]), table(y=[GAP]))
