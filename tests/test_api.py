import hashlib
import json

import pandas as pd
import pytest

import synthflow
from tests import tables


def test_a_release_is_a_whole_folder_with_true_hashes(clinic):
    release = synthflow.release(clinic.job)
    manifest = json.loads((release.folder / "manifest.json").read_text())
    hashes = {
        path.relative_to(release.folder).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in release.folder.rglob("*.*")
        if path.name != "manifest.json"
    }

    assert manifest["files"] == hashes
    assert set(hashes) == {
        *("synthetic.csv", "synthetic.parquet", "report.html", "datapackage.json"),
        *("report.json", "model/model.json", "model/weights.safetensors"),
    }
    [charge] = synthflow.budget("clinic").charges
    expected = {"format": 1, "epsilon": 1, "delta": 1e-6, "unit": "row", "charge_id": charge.id}
    expected |= {"synthesizer": "independent", "device": "cpu", "rows": len(release.table)}
    assert {key: manifest[key] for key in expected} == expected


def test_the_table_is_the_same_in_every_file(clinic):
    release = synthflow.release(clinic.job)
    package = json.loads((release.folder / "datapackage.json").read_text())
    table = pd.read_csv(
        release.folder / "synthetic.csv", dtype={"ward": release.table["ward"].dtype}
    )

    tables.assert_valid(table, tables.COLUMNS)
    pd.testing.assert_frame_equal(table, release.table)
    assert [field["name"] for field in package["resources"][0]["schema"]["fields"]] == list(table)
    assert not set(table["patient"]) & set(tables.frame()["patient"])
    assert release.model.rows == len(table)


def test_each_release_pays_and_becomes_the_latest(clinic):
    first, second = synthflow.release(clinic.job), synthflow.release(clinic.job)

    names = {first.folder.name, second.folder.name, "latest", "index.html", "index.json"}
    assert {path.name for path in clinic.out.iterdir()} == names
    assert (clinic.out / "latest").resolve() == second.folder
    assert len(synthflow.budget("clinic").charges) == 2
    assert not first.table.equals(second.table)


def test_a_dataframe_is_left_as_it_was(tmp_path):
    frame = tables.frame(rows_each=3)
    release = synthflow.release(
        frame, tables.schema(2), 50, out=tmp_path, synthesizer="independent"
    )

    pd.testing.assert_frame_equal(frame, tables.frame(rows_each=3))
    assert release.manifest.rows == pytest.approx(1334, abs=40)


def test_too_few_patients_are_said_to_give_noise(tmp_path, caplog):
    release = tables.release_unattended(tables.frame(1), tables.schema(), tmp_path, epsilon=100)
    assert "mostly noise" in caplog.text
    assert "mostly noise" in release.report.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[1]], tables.schema(), 1), "Pass a DataFrame or a path"),
        ((tables.frame(), ["age"], 1), "schema: should hold `key: value` pairs"),
        ((tables.frame(), tables.schema(), "much"), "epsilon: should be a number"),
        ((tables.frame(0), tables.schema(), 1), "The DataFrame has no rows"),
        ((tables.frame(9).assign(age="old"), tables.schema(), 1), r"9 cells \(rows 1, 2, 3"),
    ],
)
def test_bad_arguments_are_refused_before_the_charge(arguments, message):
    with pytest.raises(synthflow.InputError, match=message):
        synthflow.fit(*arguments, synthesizer="independent")
    assert synthflow.budget() == []
