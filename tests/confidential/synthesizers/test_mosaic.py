"""What mosaic keeps of a table. The noise is seeded, through the tests' own seam."""

import numpy as np
import pandas as pd
import pytest

import synthflow
from synthflow.confidential.synthesizers.mosaic.backend import Backend
from synthflow.confidential.synthesizers.mosaic.descent import INDEPENDENCE, Descent, Evidence
from tests import tables

pytestmark = pytest.mark.usefixtures("seeded_noise")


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


def descent_and_evidence(backend):
    rng = np.random.default_rng(0)
    masses = [np.array([0.3, 0.7]), np.array([0.2, 0.3, 0.5])]
    evidence = Evidence(np.eye(5))
    evidence.add(slice(0, 2), slice(2, 5), np.array([[0.2, 0.1, 0], [0, 0.2, 0.5]]), 1e4)
    return Descent(masses, 0.01, 4, rng, backend), evidence


def test_the_analytic_gradient_is_the_one_that_autograd_finds():
    import torch

    backend = Backend("cpu")
    descent, evidence = descent_and_evidence(backend)
    precision, weighted = backend.put(evidence.precision), backend.put(evidence.weighted)
    analytic = descent._gradient(torch.eye(5), precision / 4, weighted)

    logits = descent._logits.clone().requires_grad_()
    p = torch.cat([logits[:, :2].softmax(1), logits[:, 2:].softmax(1)], 1)
    tables_ = p.T @ p / 4
    loss = (precision * tables_**2 - 2 * weighted * tables_).sum() / 4
    loss += ((p.mean(0) - descent._mass) ** 2).sum() / 0.01**2 / 2
    loss += INDEPENDENCE * (p * (p / descent._mass).log()).sum() / 4
    (4 * loss).backward()

    np.testing.assert_allclose(analytic, logits.grad, rtol=1e-3, atol=1e-3)


def test_the_descent_is_the_same_on_pytorch_as_on_numpy():
    results = []
    for backend in Backend(None), Backend("cpu"):
        descent, evidence = descent_and_evidence(backend)
        descent.run(evidence, 30, settle=True)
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
