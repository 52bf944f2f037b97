"""Gates, approval, withdrawal, opt-outs and verification."""

import json
import shutil

import pandas as pd
import pytest

import synthflow
from synthflow import InputError, RunError
from synthflow.confidential import gate
from tests import tables


def listed(out):
    """The ids in the index, and the one that `latest` points to."""
    index = json.loads((out / "index.json").read_text())
    return [entry["id"] for entry in index["releases"]], (out / "latest").resolve().name


def decisions():
    [account] = synthflow.export_ledger()["accounts"]
    return [(each["action"], each["subject"]) for each in account["decisions"]]


def test_a_release_that_fails_a_gate_is_held_and_stays_charged(cli, clinic, seeded_noise):
    job = tables.with_keys(clinic, epsilon=20, publish={"quality": {"counts": "fair"}})
    passed = synthflow.release(job).manifest.id
    tables.with_keys(clinic, epsilon=20, publish={"quality": {"associations": "close"}})
    ran = cli("release", job)

    assert ran.status == 0
    assert "The grade for associations is" in ran.err
    assert f"synthflow approve {clinic.out}/.held/" in ran.err
    assert listed(clinic.out) == ([passed], passed)
    assert (clinic.out / ".held").stat().st_mode & 0o077 == 0
    assert len(synthflow.budget("clinic").charges) == 2


def test_a_grade_that_noise_hides_passes_no_gate(clinic, seeded_noise):
    job = tables.with_keys(clinic, epsilon=[0.01, 20], publish={"quality": {"counts": "fair"}})
    assert synthflow.release(job).state == "held"


def test_approval_publishes_and_never_moves_latest_back(cli, clinic):
    job = tables.with_keys(clinic, publish={"approval": True})
    old, new = synthflow.release(job), synthflow.release(job)
    assert [path.name for path in clinic.out.iterdir()] == [".held"]

    assert cli("approve", new.folder).out.strip() == f"{clinic.out}/{new.manifest.id}/report.html"
    synthflow.approve(old.folder)
    assert listed(clinic.out) == ([new.manifest.id, old.manifest.id], new.manifest.id)
    assert decisions() == [("approve", new.manifest.id), ("approve", old.manifest.id)]
    with pytest.raises(InputError, match="Only a held release"):
        synthflow.approve(clinic.out / "latest")


def test_a_release_that_was_changed_while_held_is_not_approved(clinic):
    held = synthflow.release(tables.with_keys(clinic, publish={"approval": True}))
    shutil.copy(clinic.data, held.folder)
    with pytest.raises(RunError, match=r"clinic\.csv is no part"):
        synthflow.approve(held.folder)


def test_withdrawal_moves_latest_back_and_a_retry_does_not_undo_it(cli, clinic, tmp_path):
    def night(key):
        return tables.release_unattended(clinic.data, clinic.schema, clinic.out, key=key)

    old, new = night("monday"), night("tuesday")
    copy = shutil.copytree(new.folder, tmp_path / "copy")
    assert cli("withdraw", clinic.out / "latest").status == 0

    assert night("tuesday").state == "withdrawn"
    assert listed(clinic.out) == ([old.manifest.id], old.manifest.id)
    assert decisions() == [("withdraw", new.manifest.id)]
    assert "has withdrawn it" in cli("verify", copy).err

    synthflow.withdraw(old.folder)
    assert [path.name for path in clinic.out.iterdir()] == [".withdrawn"]
    assert len(synthflow.budget("clinic").charges) == 2


def test_a_tier_verifies_but_is_not_withdrawn_alone(clinic):
    made = synthflow.release(clinic.job, epsilon=[1, 2])
    assert synthflow.verify(made.folder).charge == synthflow.verify(made.tiers[0].folder).charge
    with pytest.raises(InputError, match="is a tier"):
        synthflow.withdraw(made.tiers[0].folder)


def test_verify_names_every_fault(cli, clinic):
    folder = synthflow.release(clinic.job).folder
    assert "was charged ε = 1 for it" in cli("verify", folder).out

    (folder / "synthetic.csv").write_text("age\n1\n")
    (folder / "model" / "model.json").unlink()
    manifest = json.loads((folder / "manifest.json").read_text())
    (folder / "manifest.json").write_text(json.dumps(manifest | {"epsilon": 0.1}))
    ran = cli("verify", folder)

    assert ran.status == 1
    for fault in ("synthetic.csv was changed", "model/model.json is missing", "states ε = 0.1"):
        assert fault in ran.err


def test_verify_checks_the_charge_only_where_the_account_is(cli, clinic, home):
    folder = synthflow.release(clinic.job).folder
    (home / "ledger.sqlite").unlink()
    assert "The charge was not checked" in cli("verify", folder).out
    assert not (home / "ledger.sqlite").exists()

    synthflow.set_budget("clinic", 5)
    assert "has no charge" in cli("verify", folder).err


@pytest.fixture
def ages_read(monkeypatch):
    """The ages in the last table that passed the gate."""
    ages, bounded = [], gate.bounded

    def spy(table):
        ages[:] = table.gathered().columns["age"]
        return bounded(table)

    monkeypatch.setattr(gate, "bounded", spy)
    return ages


@pytest.mark.parametrize(
    ("ids", "opting_out"),
    [(["P7", " p7", "P8", "P9"], "p7\r\n\r\nP9\n"), ([7.0, 7.0, 8.0, 9.0], "007\n9\nunknown")],
)
def test_no_later_run_reads_a_patient_who_opted_out(cli, tmp_path, ages_read, ids, opting_out):
    frame = pd.DataFrame({"patient": ids, "age": [10, 20, 30, 40]})
    schema = tables.schema(max_rows=2, only=["patient", "age"])
    synthflow.fit(frame, schema, 1, synthesizer="independent")
    assert ages_read == [10, 20, 30, 40]

    (tmp_path / "ids.txt").write_text(opting_out)
    assert [cli("opt-out", "Clinic", tmp_path / "ids.txt").status for _ in range(2)] == [0, 0]
    synthflow.fit(frame, schema, 1, synthesizer="independent")
    assert ages_read == [30]
    tables.release_unattended(frame, schema, tmp_path / "out")
    assert ages_read == [30]


def test_an_opt_out_that_could_not_be_kept_is_refused(clinic):
    with pytest.raises(InputError, match="no account"):
        synthflow.opt_out("clinic", ["P7"])
    synthflow.set_budget("clinic", 5)
    synthflow.opt_out("clinic", ["P7"])
    with pytest.raises(InputError, match="Opt-outs need patients' ids"):
        synthflow.release(clinic.job)
    assert synthflow.budget("clinic").charges == ()
