"""The order of charging and reading, and what decides whether a run succeeds."""

import warnings

import pytest

import synthflow
from synthflow.confidential import gate
from synthflow.confidential.mechanisms import noise
from synthflow.confidential.partitions import loading
from tests import tables
from tests.audit import canaries

HEADER = ",".join(tables.COLUMNS)


def charges():
    return sum(len(account.charges) for account in synthflow.budget())


def note_charges_at(owner, step, monkeypatch):
    seen, original = [], getattr(owner, step)

    def noting(*given, **named):
        seen.append(charges())
        return original(*given, **named)

    monkeypatch.setattr(owner, step, noting)
    return seen


def test_the_charge_is_stored_before_any_noise(clinic, monkeypatch):
    seen = note_charges_at(noise, "add_discrete_gaussian", monkeypatch)
    synthflow.release(clinic.job)
    assert set(seen) == {1}


def test_an_unattended_run_pays_before_it_reads_a_row(clinic, monkeypatch):
    seen = note_charges_at(loading, "read_batches", monkeypatch)
    tables.release_unattended(clinic.data, clinic.schema, clinic.out)
    assert seen == [1]


def test_a_refused_run_reads_no_row(clinic, monkeypatch):
    seen = note_charges_at(loading, "read_batches", monkeypatch)
    synthflow.set_budget("clinic", 0.5)
    with pytest.raises(synthflow.BudgetError):
        synthflow.release(clinic.job)
    assert seen == []


@pytest.mark.parametrize("max_rows", [None, 2])
@pytest.mark.parametrize("only_line", ["", ",50,25,1,A,true", *canaries.LINES.values()])
def test_no_one_patient_decides_whether_an_unattended_run_succeeds(clinic, only_line, max_rows):
    clinic.data.write_text(f"{HEADER}\n{only_line}")
    release = tables.release_unattended(clinic.data, tables.schema(max_rows), clinic.out)
    tables.assert_valid(release.table, tables.COLUMNS)


def test_a_noisy_count_stops_a_file_that_is_broken_as_a_whole(clinic):
    with pytest.raises(synthflow.RunError, match=r"By a noisy count.*The charge stands"):
        tables.release_unattended(tables.frame().assign(ward="?"), clinic.schema, clinic.out)
    assert charges() == 1
    assert not clinic.out.exists()


def test_a_wrong_header_stops_an_unattended_run_before_the_charge(clinic):
    with pytest.raises(synthflow.InputError, match="no column 'age'"):
        tables.release_unattended(tables.frame().drop(columns="age"), clinic.schema, clinic.out)
    assert charges() == 0


def test_rows_that_prove_damaged_after_the_charge_say_that_it_stands(clinic, tmp_path):
    content = tables.frame().to_parquet()
    (tmp_path / "t.parquet").write_bytes(content[:4] + bytes(100) + content[104:])
    with pytest.raises(synthflow.RunError, match=r"(?s)is damaged.*The charge stands"):
        tables.release_unattended(tmp_path / "t.parquet", clinic.schema, clinic.out)
    assert charges() == 1


def test_a_warning_from_code_that_sees_rows_is_not_shown(recwarn):
    gate.scrubbed(lambda: warnings.warn("41 rows are odd", stacklevel=1))
    assert not recwarn
