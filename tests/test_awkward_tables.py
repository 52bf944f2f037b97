"""Tables on which users report that other tools fail."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

import synthflow
from synthflow.confidential.mechanisms import noise
from tests import stays, tables

pytestmark = pytest.mark.usefixtures("seeded_noise")

ROWS = 2000
COUNTS = np.arange(ROWS) % 10
INTEGER = {"type": "integer", "min": 0, "max": 100}


def schema_of(**columns):
    return tables.schema(columns=columns)


@pytest.fixture
def released(tmp_path):
    """Takes columns as (cells, schema entry), and gives the release's CSV cells as text."""

    def release(on_invalid="stop", **columns):
        real = pd.DataFrame({name: cells for name, (cells, _) in columns.items()})
        real.to_csv(tmp_path / "real.csv", index=False)
        schema = schema_of(**{name: column for name, (_, column) in columns.items()})
        out = tmp_path / "out"
        made = synthflow.release(tmp_path / "real.csv", schema, 1, out=out, on_invalid=on_invalid)
        return pd.read_csv(made.folder / "synthetic.csv", dtype=str, keep_default_na=False)

    return release


def test_gaps_come_out_only_where_nullable_and_integers_stay_whole(released):
    with_gaps = np.where(COUNTS < 3, np.nan, COUNTS)
    table = released(
        "repair", a=(np.roll(with_gaps, 3), INTEGER), b=(with_gaps, INTEGER | {"nullable": True})
    )
    assert table["a"].str.fullmatch("[0-9]+").all()
    assert table["b"].str.fullmatch("[0-9]*").all()
    assert (table["b"] == "").mean() == pytest.approx(3 / 7, abs=0.08)


def test_empty_and_constant_columns_come_out_so(released):
    table = released(
        other=(COUNTS, INTEGER),
        empty=(None, INTEGER | {"nullable": True}),
        seven=(7, INTEGER),
        label=("B", {"type": "category", "values": ["A", "B", "C"]}),
    )
    assert table.drop(columns="other").drop_duplicates().to_numpy().tolist() == [["", "7", "B"]]


@pytest.mark.parametrize("bounds", [{}, {"min": 0, "max": 9}])
def test_infinity_is_an_invalid_cell(bounds):
    real = pd.DataFrame({"x": ["inf", "-inf", "1e999", "5"], "y": [np.inf, -np.inf, 1, 2]})
    schema = schema_of(**dict.fromkeys("xy", {"type": "number", "nullable": True} | bounds))
    found = synthflow.check(real, schema)

    assert [(column.invalid, column.clamped) for column in found.columns] == [(3, 0), (2, 0)]
    with pytest.raises(synthflow.InputError, match=r"3 cells .* are not a number"):
        synthflow.fit(real, schema, 1)


@pytest.mark.parametrize("names", ["a", "ab"])
def test_only_categories_or_only_one_column(released, names):
    column = np.where(COUNTS < 3, "007", "No"), {"type": "category", "values": ["007", "No"]}
    shares = released(**dict.fromkeys(names, column))["a"].value_counts(normalize=True)
    assert shares.to_dict() == pytest.approx({"007": 0.3, "No": 0.7}, abs=0.04)


def test_unique_ids_come_out_fresh(released):
    ids = [f"P{row}" for row in range(ROWS)]
    table = released(id=(ids, {"type": "id"}), x=(COUNTS, INTEGER))
    assert table["id"].tolist() == [f"syn-{row + 1:07}" for row in range(len(table))]


def test_dates_with_and_without_times_in_one_column(released):
    cells = np.where(COUNTS < 5, "2021-03-04", "2021-03-04 10:15:00.250")
    table = released(day=(cells, stays.DATES), time=(cells, stays.DATES | {"type": "datetime"}))

    assert len(table) == pytest.approx(ROWS, abs=200)
    assert table["day"].str.fullmatch(r"\d{4}-\d\d-\d\d").all()
    assert table["time"].str.fullmatch(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d").all()
    assert abs(pd.to_datetime(table["day"]).median() - pd.Timestamp("2021-03-04")).days < 7


def test_prices_keep_two_decimals_and_their_bounds(released):
    column = {"type": "number", "min": 0.05, "max": 19.99, "decimals": 2}
    prices = released(price=(np.linspace(0, 25, ROWS).round(2), column))["price"]

    assert prices.str.fullmatch(r"\d+(\.\d\d?)?").all()
    assert (prices.astype(float).min() >= 0.05, prices.astype(float).max()) == (True, 19.99)


def test_forty_columns_of_fifty_labels_take_little_memory():
    codes = np.random.default_rng(0).integers(0, 50, (ROWS, 40))
    real = pd.DataFrame(codes).add_prefix("c")
    columns = {name: {"type": "category", "values": list(range(50))} for name in real}
    tracemalloc.start()
    try:
        table = synthflow.fit(real, schema_of(**columns), 1).sample()
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()

    tables.assert_valid(table, columns)
    assert peak < 300e6


def test_a_category_with_thousands_of_codes_keeps_its_common_ones(released):
    codes = [f"C{code:04}" for code in range(5000)]
    cells = np.where(COUNTS < 4, "C4321", np.where(COUNTS < 7, "C0007", codes[:ROWS]))
    table = released(code=(cells, {"type": "category", "values": codes}), x=(COUNTS, INTEGER))
    shares = table["code"].value_counts(normalize=True)

    assert set(shares.index) <= set(codes)
    assert shares[:2].to_dict() == pytest.approx({"C4321": 0.4, "C0007": 0.3}, abs=0.05)


def test_training_goes_on_through_empty_batches(monkeypatch):
    steps, add = [], noise.add_gaussian
    monkeypatch.setattr(noise, "add_gaussian", lambda *given: steps.append(1) or add(*given))

    def steps_taken(chance):
        steps.clear()
        monkeypatch.setattr(noise, "uniforms", lambda count: np.full(count, chance))
        lstm = {"lstm": {"epochs": 1, "batch_size": 60, "width": 8}}
        model = synthflow.fit(tables.frame(200), tables.schema(), 500, synthesizer=lstm)
        tables.assert_valid(model.sample(), tables.COLUMNS)
        return len(steps)

    assert steps_taken(chance=0.999) == steps_taken(chance=0) > 0


def test_a_label_that_only_the_synthetic_table_has_keeps_the_metrics_finite(tmp_path):
    real, synthetic = pd.DataFrame({"x": ["A"] * 100}), pd.DataFrame({"x": list("AAAB") * 25})
    schema = schema_of(x={"type": "category", "values": ["A", "B"]})
    synthflow.evaluate(real, synthetic, schema, out=tmp_path)
    [result] = pd.read_csv(tmp_path / "results.csv").itertuples()

    assert result.tv1 == 0.25
    assert 0 < result.chi2 < np.inf
