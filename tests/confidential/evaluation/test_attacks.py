import numpy as np
import pytest

import synthflow
from synthflow.confidential.evaluation import neighbours
from synthflow.confidential.evaluation.attacks import Attacks
from synthflow.confidential.evaluation.neighbours import Space
from tests import tables
from tests.confidential.data.reading import typed


def table(seed, rows=400, rows_each=1):
    return typed(tables.frame(rows, rows_each, seed), tables.schema(rows_each))


@pytest.mark.parametrize("blur", [0, 0.01])
def test_every_attack_flags_a_copy_and_a_slightly_blurred_one(blur):
    real = table(0)
    cost = real.columns["cost"] * np.random.default_rng(0).normal(1, blur, len(real))
    found = Attacks(real, table(1)).on(real.columns | {"cost": cost})

    assert list(found.advantages) == ["membership", "dcr", "attribute"]
    assert all(each.low > 0.25 for each in found.advantages.values())
    assert found.dcr_members < found.dcr_outsiders / 10


def test_fresh_samples_are_not_flagged_and_vary_no_more_than_the_intervals_say():
    found = [
        each
        for seed in range(0, 90, 3)
        for each in Attacks(table(seed, rows_each=2), table(seed + 1, 300, rows_each=2))
        .on(table(seed + 2).columns)
        .advantages.values()
    ]
    scores = [3.29 * each.value / ((each.high - each.low) / 2) for each in found]

    assert all(each.low < 0 < each.high for each in found)
    assert abs(np.mean(scores)) < 0.35
    assert 0.7 < np.std(scores) < 1.2


def test_the_closest_row_is_found_across_chunks(monkeypatch):
    monkeypatch.setattr(neighbours, "CHUNK_ROWS", 70)
    real = table(0)
    backwards = {name: values[::-1] for name, values in real.columns.items()}
    closest = Space(real.schema, real.columns).closest(real.columns, backwards)
    assert closest.tolist() == list(range(len(real)))[::-1]


@pytest.mark.parametrize(("seed", "leaks"), [(0, True), (2, False)])
def test_evaluate_says_whether_a_table_leaks(tmp_path, seed, leaks):
    real, holdout, synthetic = (tables.frame(500, seed=each) for each in (0, 1, seed))
    done = synthflow.evaluate(real, synthetic, tables.schema(), holdout=holdout, out=tmp_path)

    assert done.results.leak.tolist() == [leaks]
    assert ("This table leaks" in done.report.read_text()) == leaks


@pytest.mark.parametrize(
    ("seed", "only", "copied"), [(0, None, True), (2, None, False), (2, ["age", "ward"], False)]
)
def test_without_a_holdout_nothing_is_attacked_but_a_copy_is_named(tmp_path, seed, only, copied):
    real, synthetic = tables.frame(500), tables.frame(500, seed=seed)[::-1]
    done = synthflow.evaluate(real, synthetic, tables.schema(only=only), target="age", out=tmp_path)

    assert done.results.leak.isna().all()
    assert "Not run" in done.report.read_text()
    assert ("is a copy" in done.report.read_text()) == copied
