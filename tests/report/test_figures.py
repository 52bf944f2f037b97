"""A release's figures are honest: they cover the truth, and give no score that noise hides."""

from collections import defaultdict

import numpy as np
import pandas as pd
import pytest

import synthflow
from synthflow.confidential.scoring import measure_scorecard
from synthflow.confidential.uncharged import uncharged_oracle
from synthflow.public.encoding import count_rows
from synthflow.public.guarantee import Balance
from synthflow.public.schema import Schema
from synthflow.public.scorecard import choose_axes
from synthflow.report.release.figures import Evidence, work_out
from synthflow.report.release.tables import compare_tables
from tests import tables
from tests.confidential.data.reading import one_column, typed

ROWS = 3000
REAL = typed(tables.frame(ROWS), tables.schema())
ALIKE = typed(tables.frame(ROWS, seed=1), tables.schema()).columns

pytestmark = pytest.mark.usefixtures("seeded_noise")


def judged(synthetic, epsilon, target="bmi"):
    """The scorecard and the figures of a table, with all of ε spent on them."""
    oracle = uncharged_oracle(REAL, epsilon, 1e-6)
    rows = oracle.census.rows
    synthetic = {name: np.resize(values, rows) for name, values in synthetic.items()}
    scorecard, _ = measure_scorecard(oracle, [synthetic], target)
    figures = work_out(
        Evidence(REAL.schema, synthetic, scorecard, (), {}), Balance.model_construct()
    )
    return synthetic, scorecard, figures


def grades(figures):
    return {use.key: use.grade for use in figures.uses}


def claims(synthetic, card, figures):
    """Each kind of interval, with the true value that it should hold."""
    real, rows = REAL.columns, card.rows.value
    squares = []
    for axis, column in zip(card.counts.axes, figures.tables.columns, strict=True):
        true = count_rows([axis.cells], real)
        squares.append(np.sum((100 * (true - column.synthetic) / rows) ** 2))
        yield "distance", column.distance.estimate, squares[-1] ** 0.5
    yield "typical distance", figures.tables.typical_distance.estimate, np.mean(squares) ** 0.5

    for query in figures.queries:
        true, made = pd.Series(real[query.column]), pd.Series(synthetic[query.column])
        yield "count", query.count.estimate, 100 * (true.count() / made.count() - 1)
        if average := query.average:
            true, made = true.clip(*average.caps), made.clip(*average.caps)
            yield "average", average.real, true.mean()
            yield "sum", average.sum.estimate, 100 * (true.sum() / made.sum() - 1)

    halves = {each.cells.column: each for each in card.links.probe.halves}
    for pair in figures.associations.pairs:
        a, b = (halves[name] for name in pair.columns)
        scale = a.scores(synthetic).std() * b.scores(synthetic).std()
        yield "association", pair.real, np.mean(a.scores(real) * b.scores(real)) / scale

    model, known = card.prediction.probe, ~np.isnan(real["bmi"])
    effects = zip(model.features, model.effects, strict=True)
    predicted = model.mean + sum(e[c.codes(real[c.column]), 0] for c, e in effects)
    guess, error = (
        np.minimum((real["bmi"] - each)[known] ** 2, model.cap).sum()
        for each in (model.mean, predicted)
    )
    yield "skill", figures.prediction.real_skill.estimate, 100 * (1 - error / guess)


def test_every_interval_covers_the_truth_as_often_as_it_claims():
    skewed = ALIKE | {"age": ALIKE["age"] + 1, "cost": ALIKE["cost"] * 1.02}
    held = defaultdict(list)
    for _ in range(600):
        synthetic, card, figures = judged(skewed, epsilon=3)
        for kind, estimate, true in claims(synthetic, card, figures):
            held[kind].append(estimate.low <= true <= estimate.high)
        for axis, column in zip(card.counts.axes, figures.tables.columns, strict=True):
            errors = count_rows([axis.cells], REAL.columns) - column.real
            held["band"] += list(np.abs(errors) <= figures.tables.band)

    coverage = {kind: np.mean(each) for kind, each in held.items()}
    assert len(coverage) == 8
    assert all(0.92 <= share <= 0.985 for share in coverage.values()), coverage


def test_a_table_like_the_real_one_is_good_for_everything():
    *_, figures = judged(ALIKE, epsilon=10)
    assert grades(figures) == dict.fromkeys(
        ["counts", "averages", "associations", "prediction"], "close"
    )


@pytest.mark.parametrize("target", ["bmi", "smoker"])
def test_shuffled_columns_are_good_for_counts_and_not_for_links(target):
    rng = np.random.default_rng(0)
    shuffled = {name: rng.permutation(values) for name, values in ALIKE.items()}
    *_, figures = judged(shuffled, 10, target)

    assert list(grades(figures).values()) == ["close", "close", "off", "off"]
    assert "bmi with age" in figures.uses[2].reason


def test_a_column_that_is_off_is_named_although_the_others_are_close():
    *_, figures = judged(ALIKE | {"age": ALIKE["age"] + 5}, epsilon=10)
    assert all("Surely off: age." in use.reason for use in figures.uses[:2])
    assert "close" not in [use.grade for use in figures.uses[:2]]


def test_where_noise_hides_the_answer_there_is_no_score():
    *_, figures = judged(ALIKE, epsilon=0.03)

    assert set(grades(figures).values()) == {"cannot tell"}
    assert not any(use.estimate for use in figures.uses)
    assert not any(column.distance.estimate for column in figures.tables.columns)
    assert not any(pair.real for pair in figures.associations.pairs)


def test_noise_alone_seldom_gives_a_chi_squared():
    cards = [judged(REAL.columns, 1, None)[1] for _ in range(200)]
    found = [compare_tables(card.counts, REAL.columns, ROWS).chi2.value for card in cards]
    assert np.mean([value is not None for value in found]) <= 0.05
    assert judged(ALIKE | {"age": ALIKE["age"] + 5}, 1)[2].tables.chi2.value > 50


def test_empty_values_at_the_end_share_one_row():
    schema = Schema.load(one_column(type="integer", min=0, max=10))
    [axis] = choose_axes(schema, {"x": np.repeat([0.0, 1, 2, 7], [900, 80, 19, 1])})
    assert axis.captions == ("0", "1", "2 to 10")


def test_the_report_spends_a_tenth_of_the_budget(clinic):
    release = synthflow.release(clinic.job, target="age")
    spending = pd.read_json(release.folder / "report.json", typ="series")["spending"]

    assert sum(spending.values()) == pytest.approx(1)
    assert 1 - spending["model"] - spending["census"] == pytest.approx(0.1, abs=0.002)


@pytest.mark.parametrize("rows", [1, 2000])
@pytest.mark.parametrize("target", ["fixed", "empty", "lone"])
def test_columns_without_variety_do_not_stop_a_paid_release(tmp_path, rows, target):
    columns = {
        "fixed": {"type": "integer", "min": 3, "max": 3},
        "empty": {"type": "number", "min": -1, "max": 1, "nullable": True},
        "lone": {"type": "category", "values": ["a"]},
    }
    frame = pd.DataFrame({"fixed": [3] * rows, "empty": None, "lone": "a"})
    schema = tables.schema(columns=columns)
    release = synthflow.release(frame, schema, 500, out=tmp_path, target=target)

    assert grades(release)["prediction"] in {"cannot tell", "off"}
    assert "NaN" not in (release.folder / "report.json").read_text()
