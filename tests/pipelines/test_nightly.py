from datetime import UTC, datetime, timedelta

import pytest

import synthflow
from synthflow.ledger import book
from synthflow.pipelines.nightly import release_due
from synthflow.pipelines.outlook import outlook_for
from synthflow.public.job import Job
from tests import tables
from tests.audit import canaries

NIGHTLY = {"schedule": "30 2 * * *", "timezone": "Europe/Stockholm"}


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


@pytest.fixture
def job(clinic):
    return Job.load(tables.with_keys(clinic, **NIGHTLY))


@pytest.fixture
def run(job, monkeypatch):
    """Start the run that was scheduled at one instant at another, by default the same."""

    def start(scheduled, now=None):
        monkeypatch.setattr(book, "now", lambda: now or scheduled)
        return release_due(job, scheduled)

    return start


def test_after_a_weeks_outage_only_the_last_night_is_released(run):
    nights = [utc("2030-01-01 01:30") + timedelta(days=day) for day in range(7)]
    made = [run(night, now=utc("2030-01-07 09:00")) for night in nights]
    assert [release is not None for release in made] == [False] * 6 + [True]
    assert list(book.charge_ids()) == ["clinic/job@2030-01-07T02:30"]


@pytest.mark.parametrize(
    ("first", "second", "next_night"),
    [
        pytest.param("2030-10-27 00:30", "2030-10-27 01:30", "2030-10-28 01:30", id="02:30 twice"),
        pytest.param("2030-03-31 01:00", "2030-03-31 01:30", "2030-04-01 00:30", id="no 02:30"),
    ],
)
def test_the_night_on_which_clocks_change_has_one_release(run, first, second, next_night):
    made = [run(utc(instant)).folder for instant in (first, second, next_night)]
    assert made[0] == made[1] != made[2]
    assert len(book.charge_ids()) == 2


def test_a_run_is_not_revived_when_the_clock_goes_back(run):
    assert run(utc("2030-10-26 00:30"), now=utc("2030-10-27 01:10")) is None


def test_a_scheduled_run_needs_the_jobs_schedule(clinic):
    with pytest.raises(synthflow.InputError, match="Add its `schedule`"):
        release_due(Job.load(clinic.job), book.now())


def test_the_budget_ends_on_the_date_that_was_forecast(job, run, monkeypatch):
    synthflow.set_budget("clinic", 1.6)
    monkeypatch.setattr(book, "now", lambda: utc("2030-01-01 12:00"))
    assert "2 more releases of 'job'. The budget ends on 2030-01-03" in outlook_for(job).text

    assert run(utc("2030-01-02 01:30"))
    assert run(utc("2030-01-03 01:30"))
    with pytest.raises(synthflow.BudgetError):
        run(utc("2030-01-04 01:30"))


def test_a_continual_job_runs_low_as_its_horizon_ends(tmp_path, monkeypatch):
    clinic = tables.write_clinic(tmp_path, only=["patient", "age", "ward"], lifetime_epsilon=1)
    keys = {"repeat": "continual", "horizon": 10, "row_id": "patient", "synthesizers": "mosaic"}
    job = Job.load(tables.with_keys(clinic, **NIGHTLY, **keys))
    monkeypatch.setattr(book, "now", lambda: utc("2030-01-01 01:30"))
    assert "has yet to begin: 10 nights" in outlook_for(job).text

    release_due(job, book.now())
    assert outlook_for(job).text.endswith("ends on 2030-01-10.")
    assert not outlook_for(job).is_low
    monkeypatch.setattr(book, "now", lambda: utc("2030-01-03 01:30"))
    assert outlook_for(job).is_low


def test_by_hand_a_scheduled_job_repairs_and_keeps_its_study_apart(job, clinic, inline):
    canaries.plant(clinic.data)
    assert synthflow.release(clinic.job).folder.parent == clinic.out
    assert synthflow.study(clinic.job).folder == clinic.out.with_name("out-study")


@pytest.mark.parametrize(
    ("keys", "cure"),
    [
        ({"schedule": "nightly"}, "five cron fields"),
        ({"schedule": "0 0 2 * * *"}, "five cron fields"),
        ({"schedule": "0 2 31 2 *"}, "five cron fields"),
        ({"timezone": "Stockholm"}, "Europe/Stockholm"),
        ({"timezone": "../UTC"}, "Europe/Stockholm"),
        ({"publish": {"quality": {"count": "close"}}}, "Did you mean 'counts'"),
        ({"publish": {"quality": {"prediction": "close"}}}, "a column to predict"),
    ],
)
def test_a_wrong_key_names_its_cure(clinic, keys, cure):
    with pytest.raises(synthflow.InputError, match=cure):
        Job.load(tables.with_keys(clinic, **keys))
