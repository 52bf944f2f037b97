"""Labels and bounds that the schema leaves out."""

import json

import numpy as np
import pandas as pd
import pytest

import synthflow
from tests import stays, tables
from tests.confidential.data.reading import one_column

pytestmark = pytest.mark.usefixtures("seeded_noise")


def found(values, **column):
    frame = pd.DataFrame({"x": values})
    return synthflow.fit(frame, one_column(**column), 1, synthesizer="independent")


def test_common_labels_are_found_and_rare_ones_keep_their_share(tmp_path):
    release = synthflow.release(stays.frame(), stays.schema(), 1, out=tmp_path)
    shares = release.table["diagnosis"].value_counts(normalize=True)

    assert set(shares.index) == {*stays.COMMON, "(other)"}
    assert shares["(other)"] == pytest.approx(0.2, abs=0.04)
    assert not release.model.schema.open_columns
    stays.assert_obeys(release.table)


def test_a_few_rare_labels_add_none_of_their_own():
    model = found(["b"] * 900 + ["a"] * 600 + ["Kuru", "B"], type="category")
    assert model.schema.columns["x"].labels == ("b", "a")


@pytest.mark.parametrize("label", [12345678901, True])
def test_one_gap_in_a_dataframe_does_not_change_the_spelling_of_labels(label):
    models = [found([label] * 500 + gap, type="category", nullable=True) for gap in ([], [None])]
    assert [model.schema.columns["x"].labels[0] for model in models] == [str(label)] * 2


def test_a_label_counts_patients_and_not_rows():
    real = stays.frame(10_000, rows_each=10)
    real.loc[:299, "diagnosis"] = "Kuru"
    model = synthflow.fit(real, stays.schema(max_rows=10), 3, synthesizer="independent")
    assert set(model.schema.columns["diagnosis"].labels) == {*stays.COMMON, "(other)"}


@pytest.mark.parametrize(
    ("low", "high", "column", "bounds"),
    [
        (33, 100, {"type": "integer"}, (32, 128)),
        (0, 1, {"type": "integer"}, (0, 1)),
        (-30, 3, {"type": "number"}, (-32, 4)),
        (1990, 2020, {"type": "integer", "min": 1900}, (1900, 2028)),
        (70, 99, {"type": "number", "max": 100, "decimals": 1}, (68, 100)),
    ],
)
def test_bounds_span_the_bulk_and_no_outlier(low, high, column, bounds):
    values = np.append(np.linspace(low, high, 5000).round(), [1e9, -1e9])
    result = found(values, **column).schema.columns["x"]
    assert (result.min, result.max) == bounds


def test_a_skewed_amount_keeps_its_mean_without_a_max():
    real = np.random.default_rng(0).lognormal(7, 1, 20_000)
    table = found(real, type="number", min=0).sample(seed=0)
    assert table["x"].mean() == pytest.approx(real.mean(), rel=0.05)


def test_check_warns_first_and_the_release_leaves_the_columns_out(tmp_path):
    real, schema = stays.frame(300), stays.schema()
    size, *columns = synthflow.check(real, schema, epsilon=0.1).forecast
    release = synthflow.release(real, schema, 0.1, out=tmp_path, synthesizer="independent")

    assert "mostly noise" in size
    assert ["would likely be left out" in line for line in columns] == [True] * 3
    assert list(release.table) == ["patient", "admitted", "discharged", "smoker"]
    assert "Column 'cost' is left out" in release.manifest.warnings[1]
    assert "Give it `max` in the schema" in release.manifest.warnings[1]
    assert not (release.table["discharged"] < release.table["admitted"]).any()


def test_check_foresees_what_a_large_table_keeps(cli, tmp_path):
    stays.frame().to_csv(tmp_path / "t.csv", index=False)
    (tmp_path / "s.yaml").write_text(json.dumps(stays.schema()))
    ran = cli("check", tmp_path / "t.csv", "--schema", tmp_path / "s.yaml", "--epsilon", 2)

    assert "2015-01-01 to 2026-12-31 (%d.%m.%Y)" in ran.out
    assert "large enough for ε = 2" in ran.out
    assert "'diagnosis' would keep about 3 of its" in ran.out
    assert not any(label in ran.out for label in stays.COMMON)


def test_a_run_that_finds_no_column_says_so():
    with pytest.raises(synthflow.RunError, match=r"(?s)Give it `values`.*No column is left"):
        found(["Kuru"], type="category")


def test_a_row_count_too_noisy_for_memory_is_refused_before_the_charge(tmp_path):
    with pytest.raises(synthflow.InputError, match="noise alone would add about"):
        synthflow.release(tables.frame(), tables.schema(max_rows=1000), 0.001, out=tmp_path)
    assert synthflow.budget() == []


def test_a_study_finds_them_in_each_run_and_scores_the_columns_as_stated(inline, tmp_path):
    keys = {"synthesizers": ["independent"], "epsilon": [0.01, 10], "baselines": False}
    synthflow.study(stays.frame(), schema=stays.schema(), out=tmp_path, **keys)
    results = pd.read_csv(tmp_path / "results.csv").set_index("epsilon")

    assert results["error"].isna().all()
    assert results["tv1"][10] < 0.1 < 0.5 < results["tv1"][0.01]


def test_evaluate_finds_no_fault_in_a_copy(tmp_path, caplog):
    synthflow.evaluate(stays.frame(300), stays.frame(300), stays.schema(), out=tmp_path)
    assert pd.read_csv(tmp_path / "results.csv")["tv2"].tolist() == [0]
    assert "break the schema" not in caplog.text
