"""What mosaic keeps of a table. The noise is seeded, through the tests' own seam."""

import numpy as np
import pandas as pd
import pytest

import synthflow
from synthflow.confidential.synthesizers.columns import measure_columns
from synthflow.confidential.synthesizers.columns.tails import with_falling_tails
from synthflow.confidential.synthesizers.mosaic import bands
from synthflow.confidential.synthesizers.mosaic.backend import Backend
from synthflow.confidential.synthesizers.mosaic.descent import INDEPENDENCE, Descent
from synthflow.confidential.synthesizers.mosaic.evidence import Evidence
from synthflow.confidential.synthesizers.mosaic.moments import measure_moments
from synthflow.confidential.synthesizers.mosaic.pairs import count_pairs
from synthflow.confidential.synthesizers.mosaic.plan import Plan
from synthflow.public.pairs import PairLayout
from tests import tables
from tests.audit.replay import audit
from tests.oracles import oracle_on

pytestmark = pytest.mark.usefixtures("seeded_noise")

SCORES = list("uvwxyz")


def synthesize(real, epsilon=1, **columns):
    schema = tables.schema(columns=columns) if columns else tables.schema()
    return synthflow.fit(real, schema, epsilon).sample(seed=0)


def number(low, high):
    return {"type": "number", "min": low, "max": high}


def test_means_gaps_and_dependence_survive():
    real = tables.frame(10_000)
    table = synthesize(real)

    for figure, tolerance in [
        (lambda t: t.age.mean(), 0.5),
        (lambda t: t.cost.mean(), 25),
        (lambda t: t.bmi.isna().mean(), 0.015),
        (lambda t: t.age.corr(t.bmi), 0.04),
        (lambda t: t.smoker[t.ward == "B"].mean(), 0.04),
        (lambda t: t.cost[t.ward == "ICU"].median(), 120),
        (lambda t: (t.ward == "unused").mean(), 0.01),
    ]:
        assert figure(table) == pytest.approx(figure(real), abs=tolerance)


def test_nearly_collinear_columns_stay_so_even_in_a_small_draw():
    rng = np.random.default_rng(0)
    left, right, error = rng.normal(0, [[1], [1], [0.1]], (3, 20_000))
    real = pd.DataFrame({"left": left, "right": right, "total": left + right + error})
    model = synthflow.fit(real, tables.schema(columns=dict.fromkeys(real, number(-10, 10))), 1)

    many, few = (model.sample(rows, seed=0).eval("total - left - right") for rows in (None, 30))
    assert many.std() < 0.2
    assert few.abs().median() < 0.15


@pytest.mark.parametrize(("low", "high"), [(0, 1e5), (0, 1e9), (-1e12, 1e12)])
def test_a_skewed_amount_survives_bounds_that_are_far_too_wide(low, high):
    real = tables.frame(10_000)
    table = synthesize(real, cost=number(low, high), age=tables.COLUMNS["age"])

    assert table.cost.mean() == pytest.approx(real.cost.mean(), rel=0.03)
    assert table.cost.median() == pytest.approx(real.cost.median(), rel=0.05)


def test_point_masses_and_constant_columns_survive():
    rng = np.random.default_rng(0)
    spent = np.where(rng.random(10_000) < 0.6, 0, rng.gamma(2, 2, 10_000).clip(max=8))
    real = pd.DataFrame({"spent": spent, "dose": 5, "lost": np.nan})
    dose, lost = {"type": "integer", "min": 0, "max": 20}, number(0, 1) | {"nullable": True}
    table = synthesize(real, spent=number(0, 8), dose=dose, lost=lost)

    for value in 0, 8:
        assert (table.spent == value).mean() == pytest.approx(np.mean(spent == value), abs=0.015)
    assert (table.dose == 5).all()
    assert table.lost.isna().all()


def test_a_number_with_few_values_keeps_them_and_their_dependence():
    rng = np.random.default_rng(0)
    band = rng.integers(0, 5, 8000)
    real = pd.DataFrame({"age": 22.0 + 5 * band, "years": np.array([0.5, 3, 6, 13, 23])[band]})
    table = synthesize(real, 10, age=number(0, 60), years=number(0, 30))

    assert table.age.isin(real.age).mean() > 0.95
    assert table.age.corr(table.years) > 0.9


def many_weak_effects(rows):
    """Each of 20 labelled columns shifts each score a little, and nothing else is related."""
    rng = np.random.default_rng(0)
    codes = rng.integers(0, 6, (20, rows))
    real = pd.DataFrame(codes.T).add_prefix("c").astype(str)
    columns = {name: {"type": "category", "values": list("012345")} for name in real}
    for score in SCORES:
        effects = np.take_along_axis(rng.normal(0, 0.1, (20, 6)), codes, 1)
        real[score] = effects.sum(axis=0) + rng.normal(size=rows)
    return real, columns | dict.fromkeys(SCORES, number(-10, 10))


def test_trends_keep_weak_effects_that_pair_tables_miss(monkeypatch):
    real, columns = many_weak_effects(60_000)

    def effects(table):
        by_label = [table[SCORES].groupby(table[f"c{k}"].astype(str)).mean() for k in range(20)]
        return np.concatenate(by_label)

    with_trends = np.std(effects(synthesize(real, **columns)) - effects(real))
    monkeypatch.setattr(Plan, "leaves_pairs_out", lambda *_: False)
    without = np.std(effects(synthesize(real, **columns)) - effects(real))
    assert with_trends < 0.7 * without


def test_pairs_that_were_not_measured_gain_no_dependence():
    real, columns = many_weak_effects(20_000)
    indicators = pd.get_dummies(synthesize(real, **columns).drop(columns=SCORES))
    apart = np.kron(np.eye(20), np.ones((6, 6))) == 0
    assert indicators.corr().to_numpy()[apart].std() < 0.02


def test_the_error_keeps_falling_as_epsilon_grows():
    real = tables.frame(10_000)

    def shares(table):
        ages, costs = table.age // 10, np.digitize(table.cost, [200, 400, 800, 1600])
        return table.groupby([ages, costs, table.ward.astype(str)]).size() / len(table)

    def error(epsilon):
        table = synthflow.fit(real, tables.schema(), epsilon).sample(100_000, seed=0)
        return shares(table).sub(shares(real), fill_value=0).abs().sum()

    assert error(0.1) > error(1) > error(100)


@pytest.mark.parametrize("max_rows", [None, 3])
def test_trends_pass_record_and_replay(monkeypatch, max_rows):
    def fit(data, schema, out):
        synthflow.fit(data, schema, 3, on_invalid="repair", out=out)

    monkeypatch.setattr(Plan, "leaves_pairs_out", lambda *_: True)  # as in a wider table
    tape = audit(fit, max_rows=max_rows)
    shapes = [np.shape(exact) for _, exact, _ in tape.calls]
    assert any(len(shape) == 2 and shape[0] > shape[1] == 3 for shape in shapes)


@pytest.fixture(scope="module")
def evidence():
    oracle = oracle_on(tables.frame(), 10)
    estimates = measure_columns(oracle, 1)
    marginals = estimates.marginals(4)
    evidence = Evidence(estimates, marginals, PairLayout([each.cells for each in marginals]))
    evidence.add_correlations(measure_moments(oracle, estimates, 1, 1).products)
    evidence.add_tables([(0, 3)], count_pairs(oracle, evidence.layout, [(0, 3)], 1))
    return evidence


def test_the_analytic_gradient_is_the_one_that_autograd_finds(evidence, monkeypatch):
    import torch

    monkeypatch.setattr(bands, "BAND_CELLS", 8)
    backend = Backend("cpu")
    descent = Descent(evidence, 4, np.random.default_rng(0), backend)
    analytic = descent._gradient(*map(descent._goal, (evidence.tables, evidence.correlations)))

    logits = descent._logits.clone().requires_grad_()
    p = torch.cat([each.softmax(1) for each in logits.split([*map(len, evidence.masses)], 1)], 1)
    loss = (descent._mass_precision * (p.mean(0) - descent._mass) ** 2).sum() / 2
    loss += INDEPENDENCE * (p * (p / descent._mass).log()).sum() / 4
    for goal, rows in (evidence.tables, p), (evidence.correlations, p - p.mean(0)):
        means = rows @ backend.put(goal.features)
        products = means.T @ means / 4
        precision, weighted = backend.put(goal.precision), backend.put(goal.weighted)
        loss += (precision * products**2 - 2 * weighted * products).sum() / 4
    (4 * loss).backward()

    np.testing.assert_allclose(analytic, logits.grad, rtol=1e-3, atol=0.1)


def test_the_descent_is_the_same_on_pytorch_as_on_numpy(evidence):
    results = []
    for backend in Backend(None), Backend("cpu"):
        descent = Descent(evidence, 4, np.random.default_rng(0), backend)
        descent.run(12, settle=True)
        results.append(descent.probabilities())

    np.testing.assert_allclose(*results, atol=1e-3)


@pytest.mark.parametrize(
    ("value", "column"),
    [
        (1234, {"type": "integer", "min": 0, "max": 10**6}),
        (36.6, number(0, 1000)),
        (-0.25, number(-1e6, 1e6) | {"decimals": 2}),
    ],
)
def test_a_constant_is_exact_under_wide_bounds(value, column):
    real = tables.frame(5000).assign(constant=value)
    table = synthesize(real, constant=column, age=tables.COLUMNS["age"])
    assert set(table.constant) == {value}


def test_a_pile_at_a_near_bound_is_believed_sooner_than_one_at_a_far_bound():
    counts, variances = np.array([5000, 1000, 300, 0, 0, 300.0]), np.full(6, 100.0**2)
    near, far = (
        with_falling_tails(np.array([0, 1, 2, 3, 4, top, top + 1.0]), counts, variances)[0][-1]
        for top in (10, 1e6)
    )
    assert near == 300
    assert far < 10
