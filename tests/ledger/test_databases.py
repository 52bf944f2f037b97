"""One ledger on SQLite and on PostgreSQL: races, outages, backups and the export."""

import json
import math
import traceback

import pytest

import synthflow
from synthflow import InputError, RunError, Schema
from synthflow.ledger import opt_outs
from synthflow.ledger import tables as ledger
from tests import drills, tables
from tests.postgres import PASSWORD

BY_PATIENT = tables.schema(max_rows=1)


def fit(epsilon=1):
    return synthflow.fit(tables.frame(200), BY_PATIENT, epsilon, synthesizer="independent")


def test_of_32_processes_under_a_cap_for_two_exactly_two_are_charged(either_ledger):
    schema = tables.schema(lifetime_epsilon=1.6)
    assert drills.in_fresh_process(drills.charge_at_once, schema, 32) == {0: 2, 3: 30}
    assert len(synthflow.budget("clinic").charges) == 2


def test_a_server_that_crashes_keeps_its_charges_and_none_are_made_elsewhere(
    cluster, on_postgres, home
):
    paid = fit().guarantee.charge_id
    cluster.stop()
    try:
        with pytest.raises(RunError, match=r"Cannot use the ledger at \$SYNTHFLOW_LEDGER_URL"):
            fit()
    finally:
        cluster.start()
    assert [charge.id for charge in synthflow.budget("clinic").charges] == [paid]
    assert not (home / "ledger.sqlite").exists()


def test_a_host_that_used_postgres_does_not_fall_back_on_sqlite(on_postgres, monkeypatch):
    fit()
    monkeypatch.delenv("SYNTHFLOW_LEDGER_URL")
    with pytest.raises(InputError, match="ledger is on PostgreSQL"):
        fit()


@pytest.mark.parametrize(
    "spoil",
    [
        lambda url: url.replace(PASSWORD, f"{PASSWORD}x"),
        lambda url: url.replace(PASSWORD, f"{PASSWORD}%zz"),
        lambda url: f"{url}&{PASSWORD}",
        lambda url: url.replace("postgresql", "mysql"),
    ],
)
def test_no_error_shows_the_password(postgres_url, monkeypatch, spoil):
    monkeypatch.setenv("SYNTHFLOW_LEDGER_URL", spoil(postgres_url))
    with pytest.raises(synthflow.SynthflowError, match="SYNTHFLOW_LEDGER_URL") as raised:
        synthflow.budget()
    assert PASSWORD not in "".join(traceback.format_exception(raised.value))


def test_a_backup_moves_a_ledger_to_postgres_and_back(cli, postgres_url, tmp_path, monkeypatch):
    fit(), fit(0.5), synthflow.set_budget("clinic", 500), synthflow.opt_out("clinic", ["P7"])
    before = synthflow.export_ledger()
    assert cli("ledger", "backup", tmp_path / "first").status == 0
    assert (tmp_path / "first").stat().st_mode & 0o077 == 0

    monkeypatch.setenv("SYNTHFLOW_LEDGER_URL", postgres_url)
    assert cli("ledger", "restore", tmp_path / "first").status == 0
    assert synthflow.export_ledger() == before
    fit()
    later = synthflow.export_ledger()
    synthflow.back_up_ledger(tmp_path / "second")

    monkeypatch.delenv("SYNTHFLOW_LEDGER_URL")
    monkeypatch.setenv("SYNTHFLOW_HOME", str(tmp_path / "new home"))
    synthflow.restore_ledger(tmp_path / "second")
    assert synthflow.export_ledger() == later != before
    assert opt_outs.of(Schema.load(BY_PATIENT)) == {"P7"}


def test_neither_a_backup_nor_a_restore_replaces_anything(tmp_path):
    with pytest.raises(InputError, match="no ledger"):
        synthflow.back_up_ledger(tmp_path / "backup")
    fit()
    synthflow.back_up_ledger(tmp_path / "backup")
    fit()
    with pytest.raises(InputError, match="already exists"):
        synthflow.back_up_ledger(tmp_path / "backup")
    with pytest.raises(InputError, match="would forget charges"):
        synthflow.restore_ledger(tmp_path / "backup")
    assert len(synthflow.budget("clinic").charges) == 2


def test_the_export_adds_up_and_names_no_patient(cli, either_ledger):
    fit(), fit(2), synthflow.set_budget("clinic", 500), synthflow.opt_out("clinic", ["Zyxomma"])
    printed = cli("ledger", "export").out
    [account] = json.loads(printed)["accounts"]

    assert [charge["epsilon"] for charge in account["charges"]] == [1, 2]
    assert math.fsum(charge["divergence"] for charge in account["charges"]) == account["spent"]
    assert account["spent"] / account["capacity"] == account["share_used"]
    assert [(each["action"], each["subject"]) for each in account["decisions"]] == [
        ("set cap", "500")
    ]
    assert "Zyxomma" not in printed


def test_a_host_that_has_used_postgres_does_not_fall_back_on_sqlite(on_postgres, monkeypatch):
    fit()
    monkeypatch.delenv("SYNTHFLOW_LEDGER_URL")
    with pytest.raises(InputError, match="ledger is on PostgreSQL"):
        fit()


def test_a_new_format_is_reached_once_and_whole_or_not_at_all(either_ledger, monkeypatch):
    def upgrade_by(statement):
        step = lambda connection: connection.exec_driver_sql(statement)  # noqa: E731
        monkeypatch.setattr(ledger, "MIGRATIONS", (*todays, add_notes, step))
        monkeypatch.setattr(ledger, "FORMAT", len(todays) + 2)
        return synthflow.budget("clinic")

    def add_notes(connection):
        connection.exec_driver_sql("CREATE TABLE notes (note TEXT)")

    todays = ledger.MIGRATIONS
    fit()
    before = synthflow.budget("clinic")
    with pytest.raises(RunError, match="Cannot use the ledger"):
        upgrade_by("not SQL")
    assert upgrade_by("DROP TABLE notes") == upgrade_by("not SQL") == before
