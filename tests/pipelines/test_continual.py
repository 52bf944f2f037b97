import json
from datetime import UTC, datetime

import pandas as pd
import pytest

import synthflow
from synthflow.errors import BudgetError, InputError
from synthflow.ledger import book, opt_outs
from synthflow.pipelines.nightly import release_due
from synthflow.pipelines.release.verification import verify
from synthflow.public.job import Job
from synthflow.public.verdict import FIGURES_FILE
from tests import growing, stays, tables

ROWS = growing.frame()

pytestmark = pytest.mark.usefixtures("seeded_noise")


@pytest.fixture
def growth(tmp_path):
    return growing.Clinic(tmp_path)


def test_one_charge_covers_nights_that_follow_the_table(tmp_path):
    clinic = growing.Clinic(tmp_path, growing.schema(max_rows=None))
    rows = growing.frame(6000)
    rows.loc[2000:, "age"] += 9
    keys = {"epsilon": 20, "synthesizers": "mosaic"}
    first, third = clinic.night(1, rows[:2000], **keys), clinic.night(3, rows, **keys)

    [charge] = synthflow.budget("clinic").charges
    assert first.manifest.charge_id == third.manifest.charge_id == verify(third.folder).charge.id
    assert third.manifest.epsilon == charge.epsilon == 20
    assert (third.manifest.night.number, third.manifest.night.horizon) == (3, 4)
    assert "That ε covers the whole horizon" in third.report.read_text()
    assert (clinic.out / "latest").resolve() == third.folder

    table = third.table
    tables.assert_valid(table, clinic.schema["columns"])
    assert len(table) == pytest.approx(6000, rel=0.02)
    assert table["age"].mean() == pytest.approx(rows["age"].mean(), abs=0.5)
    assert table["age"].corr(table["bmi"]) == pytest.approx(rows["age"].corr(rows["bmi"]), abs=0.08)
    smoking = [each["smoker"][each["ward"] == "B"].mean() for each in (table, rows)]
    assert smoking[0] == pytest.approx(smoking[1], abs=0.05)

    figures = json.loads((third.folder / FIGURES_FILE).read_text())
    age = figures["queries"][0]["average"]
    assert age["synthetic"] == pytest.approx(table["age"].clip(*age["caps"]).mean())
    assert age["real"]["value"] == pytest.approx(rows["age"].clip(*age["caps"]).mean(), abs=0.5)
    assert sum(figures["spending"].values()) == pytest.approx(1)


def test_edits_and_deletions_are_ignored(growth):
    growth.night(1, ROWS)
    table = growth.night(2, ROWS[:1000].assign(age=100)).table
    assert len(table) == pytest.approx(len(ROWS), abs=20)
    assert table["age"].mean() == pytest.approx(ROWS["age"].mean(), abs=1)


def test_an_opt_out_keeps_out_the_rows_that_were_not_counted_yet(growth):
    growth.night(1, ROWS[:1000])
    opt_outs.add("clinic", ROWS["patient"][500:1500])
    assert growth.night(2, ROWS).manifest.rows == pytest.approx(2500, abs=20)


def test_no_cell_stops_a_later_night(growth):
    growth.night(1, ROWS[:1000])
    faulty = pd.concat([ROWS[:2000], ROWS[2000:2100].assign(age="old")])
    assert growth.night(2, faulty).manifest.rows == pytest.approx(2000, abs=20)


def test_dates_and_rules_hold(tmp_path):
    closed = {"pack_years": {"type": "integer", "min": 0, "max": 99}, "visit": {"type": "id"}}
    kept = {name: stays.COLUMNS[name] for name in ("admitted", "discharged", "smoker")}
    clinic = growing.Clinic(tmp_path, stays.schema(columns=kept | closed))
    rows = stays.frame().assign(visit=range(4000))
    clinic.night(1, rows[:2000], epsilon=10)
    table = clinic.night(2, rows, epsilon=10).table
    stays.assert_obeys(table)
    assert table["smoker"].mean() == pytest.approx(0.4, abs=0.03)


@pytest.mark.parametrize("only", [["age"], ["ward"], ["ward", "smoker"]])
def test_narrow_tables_and_tables_of_mere_noise_are_released(tmp_path, only):
    clinic = growing.Clinic(tmp_path, growing.schema(None, only))
    clinic.night(1, ROWS[:3], epsilon=0.5)
    release = clinic.night(2, epsilon=0.5)
    tables.assert_valid(release.table, clinic.schema["columns"])
    assert "mostly noise" in release.manifest.warnings[0]


def test_the_horizon_ends_until_a_new_name_pays_again(growth):
    growth.night(1, ROWS, epsilon=3)
    with pytest.raises(BudgetError, match="ended on 2030-01-04"):
        growth.night(5, epsilon=3)
    assert growth.night(5, epsilon=3, name="visits-2").manifest.night.number == 1
    assert len(synthflow.budget("clinic").charges) == 2


def test_the_terms_cannot_change_in_mid_horizon(growth):
    growth.night(1, ROWS)
    for key, value in {"epsilon": 5, "delta": 1e-7, "horizon": 9, "row_id": "patient"}.items():
        with pytest.raises(InputError, match=f"changed its {key} since"):
            growth.night(2, **{key: value})
    growth.schema["unit"]["max_rows"] = 4
    with pytest.raises(InputError, match="changed its schema since"):
        growth.night(2)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"horizon": None}, "horizon: missing"),
        ({"repeat": "refit"}, "row_id: is for `repeat: continual` alone"),
        ({"row_id": "age"}, "with `type: id`"),
        ({"epsilon": [1, 2]}, "one ε"),
        ({"synthesizers": "mwem"}, "mosaic alone"),
        ({"target": "age", "publish": {"quality": {"prediction": "close"}}}, "no prediction"),
    ],
)
def test_an_unfit_job_is_not_charged(growth, keys, message):
    with pytest.raises(InputError, match=message):
        growth.night(1, ROWS, **keys)
    assert not book.balances()


def test_nor_are_open_domains_or_rows_without_ids(growth):
    with pytest.raises(InputError, match="every row needs its id"):
        growth.night(1, ROWS.assign(visit=""))
    growth.schema["columns"]["ward"] = {"type": "category"}
    with pytest.raises(InputError, match="those of ward"):
        growth.night(1, ROWS)
    assert not book.balances()


def test_the_command_and_the_schedule_share_one_horizon(growth, cli, monkeypatch):
    ROWS.to_csv(growth.folder / "rows.csv", index=False)
    (growth.folder / "schema.yaml").write_text(json.dumps(growth.schema))
    keys = {"data": "rows.csv", "schema": "schema.yaml", "out": "out", "epsilon": 1000}
    when = {"schedule": "0 2 * * *", "timezone": "Asia/Tokyo"}
    path = growth.folder / "job.yaml"
    path.write_text(json.dumps(keys | when | growing.KEYS))

    monkeypatch.setattr(book, "now", lambda: datetime(2030, 1, 1, 18, tzinfo=UTC))
    assert cli("release", path).status == 0
    monkeypatch.setattr(book, "now", lambda: datetime(2030, 1, 2, 18, tzinfo=UTC))
    night = release_due(Job.load(path), book.now()).manifest.night
    assert (str(night.first), night.number) == ("2030-01-02", 2)
