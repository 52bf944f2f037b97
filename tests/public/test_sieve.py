import pandas as pd
import pytest

import synthflow
from tests import stays, tables


@pytest.fixture
def model(seeded_noise):
    return synthflow.fit(stays.frame(), stays.schema(), 3, synthesizer="independent")


def test_rows_come_from_the_conditional_distribution(seeded_noise):
    model = synthflow.fit(tables.frame(5000), tables.schema(only=["ward", "smoker"]), 10)
    table = model.sample(2000, seed=0, where={"ward": "B"})

    assert table["ward"].tolist() == ["B"] * 2000
    assert table["smoker"].mean() == pytest.approx(0.7, abs=0.05)


def test_the_command_takes_values_ranges_and_gaps(model, cli, tmp_path):
    model.save(tmp_path / "model")
    wanted = ["diagnosis=I10", "diagnosis=J18", "admitted=..2019-12-31", "discharged="]
    options = [word for each in wanted for word in ("--where", each)]
    ran = cli("sample", tmp_path / "model", "--rows", 1500, "--out", tmp_path / "t.csv", *options)
    table = pd.read_csv(tmp_path / "t.csv")

    assert (ran.status, len(table), table["patient"].is_unique) == (0, 1500, True)
    assert set(table["diagnosis"]) == {"I10", "J18"}
    assert table["admitted"].max() <= "2019-12-31"
    assert table["discharged"].isna().all()


def test_a_rare_condition_is_sampled_with_a_warning(model, caplog):
    table = model.sample(5, seed=0, where={"pack_years": 30, "diagnosis": "I10"})
    assert table["pack_years"].tolist() == [30] * 5
    assert "The condition is rare" in caplog.text


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ({"smoker": False, "pack_years": "1.."}, "too rare: it holds in 0 of 50,000"),
        ({"pack_years": 30, "diagnosis": "I10"}, "too rare for 1,000,000 rows.*at most"),
        ({"smoke": True}, "Did you mean 'smoker'"),
        ({"diagnosis": "I1O"}, "Did you mean 'I10'"),
        ({"admitted": "1999-01-01"}, "is never 1999-01-01"),
        ({"cost": "9..1"}, "Put the lower end first"),
        ({"smoker": []}, "has no value"),
    ],
)
def test_a_condition_that_cannot_be_met_is_refused(model, where, message, tmp_path):
    with pytest.raises(synthflow.InputError, match=message):
        model.sample_to(tmp_path / "t.csv", 10**6, seed=0, where=where)
    assert not (tmp_path / "t.csv").exists()
