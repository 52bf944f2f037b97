import pandas as pd
import pytest

import synthflow
from tests.confidential.data.reading import SCHEMA, one_column, rows, typed

HEADER = "patient,body mass,ward\n"


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "visits [all]"
    folder.mkdir()
    (folder / "2023.csv").write_text(f"{HEADER}12345678901234,70.5,A\n")
    (folder / "2024.csv").write_text("Title\nWard\tBody mass\tPatient\nBé\t\tP2\n")
    return folder


def test_each_file_has_its_own_header_and_counts_once(folder):
    (folder / "latest.csv").symlink_to("2024.csv")
    (folder / ".2024.csv").write_text("an editor's copy")
    assert rows(folder / "*.csv") == rows(folder / "202[34].csv") == [(70.5, 0), (None, 1)]
    assert rows(folder.parent / "**" / "*3.csv") == [(70.5, 0)]


def test_a_patient_is_one_across_files_of_different_types(folder):
    frame = pd.DataFrame({"patient": [12345678901234.0], "body mass": [80], "ward": ["A"]})
    frame.to_parquet(folder / "2025.parquet")
    assert typed(folder / "20*").patients.tolist() == [0, 1, 0]
    assert rows(folder / "20*") == [(70.5, 0), (None, 1), (80, 0)]


def test_faults_name_the_file(folder):
    (folder / "2025.csv").write_text(f"{HEADER}P3,heavy,A\nP4\n")
    ragged, mass = synthflow.check(folder / "*.csv", SCHEMA).faults
    assert "(line 3 of 2025.csv)" in ragged
    assert "(line 2 of 2025.csv)" in mass


def test_a_job_takes_a_pattern(clinic):
    clinic.job.write_text(clinic.job.read_text().replace("clinic.csv", "clin*.csv"))
    assert synthflow.check(clinic.job).rows == 2000


@pytest.mark.parametrize("out", ["2023.csv", "clean.csv"])
def test_the_clean_copy_does_not_join_the_table(folder, out):
    with pytest.raises(synthflow.InputError, match="Name another file"):
        synthflow.check(folder / "*.csv", SCHEMA, out=folder / out)


@pytest.mark.parametrize(
    ("pattern", "message"), [("*.csv", "decimal marks differ"), ("*.sav", "No file matches")]
)
def test_a_pattern_that_gives_no_one_table(folder, pattern, message):
    (folder / "2025.csv").write_text(HEADER.replace(",", ";"))
    with pytest.raises(synthflow.InputError, match=message):
        rows(folder / pattern)


@pytest.mark.parametrize("cell", [True, 0.00001, 1e16])
def test_the_type_of_one_file_does_not_respell_the_labels_of_another(tmp_path, cell):
    schema = one_column(type="category", nullable=True)
    pd.DataFrame({"x": [cell]}).to_parquet(tmp_path / "a.parquet")
    alone = typed(tmp_path / "*.parquet", schema).cells["x"].spellings
    pd.DataFrame({"x": [None]}).to_parquet(tmp_path / "b.parquet")

    assert typed(tmp_path / "*.parquet", schema).cells["x"].spellings == alone
