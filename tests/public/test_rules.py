import numpy as np
import pandas as pd
import pytest

import synthflow
from tests import stays
from tests.confidential.synthesizers.test_contract import QUICK_SETTINGS

NUMBER = {"type": "integer", "min": 0, "max": 9, "nullable": True}
COLUMNS = {
    **dict.fromkeys("abc", NUMBER),
    "short": NUMBER | {"max": 5, "nullable": False},
    "day": {"type": "date"},
    "ward": {"type": "category", "values": ["A", "B"]},
    "code": {"type": "category"},
}


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ([{"order": ["a"]}], "needs two columns or more"),
        ([{"order": ["a", "shrt"]}], "Did you mean 'short'"),
        ([{"order": ["a", "ward"]}], "have no order"),
        ([{"order": ["a", "day"]}], "give them one type"),
        ([{"order": ["a", "short"]}], "Give 'a' a max that is no higher"),
        ([{"order": ["a", "b"]}, {"if": {"b": 1}, "then": {"a": 0}}], "lead in a circle"),
        ([{"order": ["a", "b"]}, {"if": {"c": 1}, "then": {"b": 0}}], "can only make it null"),
        ([{"if": {"a": "..3"}, "then": {"b": 0}}, {"if": {"a": 3}, "then": {"b": 1}}], "different"),
        ([{"if": {"ward": "C"}, "then": {"a": 0}}], "'C' is not one of its labels"),
        ([{"if": {"code": "I10"}, "then": {"a": 0}}], "`values` must list it"),
        ([{"if": {"a": 1}, "then": {"b": 10}}], "'b' is never 10"),
        ([{"if": {"a": 1}, "then": {"short": None}}], "never a gap"),
        ([{"if": {"a": "__import__('os')"}, "then": {"b": 1}}], "is not a number"),
        ([{"if": {"a": 1}}], "then: missing"),
    ],
)
def test_rules_that_cannot_hold_are_refused(rules, message):
    with pytest.raises(synthflow.InputError, match=message):
        synthflow.Schema.load(stays.schema(columns=COLUMNS, rules=rules))


@pytest.mark.parametrize("synthesizer", ["independent", "mosaic"])
def test_rules_hold_and_keep_their_distributions(synthesizer, seeded_noise, tmp_path):
    real = stays.frame(10_000)
    synthflow.fit(real, stays.schema(), 3, synthesizer=synthesizer, out=tmp_path / "model")
    table = synthflow.sample(tmp_path / "model", seed=0)
    stay = (table["discharged"] - table["admitted"]).dt.days

    stays.assert_obeys(table)
    assert stay.median() == 4
    assert stay.mean() == pytest.approx(6, rel=0.1)
    assert stay.isna().mean() == pytest.approx(0.1, abs=0.02)
    assert table["pack_years"][table["smoker"]].mean() == pytest.approx(32, rel=0.05)


@pytest.mark.parametrize("name", QUICK_SETTINGS)
def test_they_hold_for_every_other_sampler(name, seeded_noise):
    model = synthflow.fit(
        stays.frame(600), stays.schema(), 3, synthesizer={name: QUICK_SETTINGS[name]}
    )
    stays.assert_obeys(model.sample())


def test_a_gap_does_not_free_the_ends_of_a_chain():
    values = np.random.default_rng(0).integers(0, 10, (3, 500))
    real = pd.DataFrame({"a": values[0], "b": np.nan, "c": values[2]})
    schema = stays.schema(columns=dict.fromkeys("abc", NUMBER), rules=[{"order": list("abc")}])
    table = synthflow.fit(real, schema, 100, synthesizer="independent").sample()
    assert (table["a"] <= table["c"]).all()


def test_real_rows_that_break_a_rule_are_mended_and_counted(tmp_path):
    real = stays.frame(3).assign(
        admitted="05.01.2020",
        discharged=["2020-01-01", "2020-01-09", None],
        smoker=[False, False, True],
        pack_years=[7, None, 7],
    )
    found = synthflow.check(real, stays.schema(), out=tmp_path / "clean.csv")
    clean = pd.read_csv(tmp_path / "clean.csv", keep_default_na=False)

    assert [column.against_rules for column in found.columns] == [0, 1, 0, 0, 0, 2]
    assert clean["discharged"].tolist() == ["2020-01-05", "2020-01-09", ""]
    assert clean["pack_years"].tolist() == [0, 0, 7]
    assert clean["diagnosis"].tolist() == real["diagnosis"].tolist()
