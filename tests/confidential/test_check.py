import pytest

import synthflow
from tests.confidential.data.reading import SCHEMA

TABLE = """\
patient,name,body mass,ward
P1,Ann,70.5,a
P1,Ann,999,A
P1,Ann,,A
P2,Bob,heavy,Bé
P3,Cy,60,Z
P4
"""


@pytest.fixture
def data(tmp_path):
    (tmp_path / "table.csv").write_bytes(TABLE.encode())
    return tmp_path / "table.csv"


def test_it_counts_exactly_and_charges_nothing(data):
    found = synthflow.check(data, SCHEMA)

    assert (found.rows, found.patients, found.left_out, found.over_max_rows) == (6, 3, 2, 1)
    assert [(c.gaps, c.clamped, c.invalid) for c in found.columns] == [(1, 1, 1), (0, 0, 1)]
    assert synthflow.budget() == []


def test_the_clean_file_holds_the_repaired_rows_for_its_owner_alone(data, tmp_path):
    clean = tmp_path / "clean.csv"
    synthflow.check(data, SCHEMA, out=clean)
    assert not clean.exists()

    synthflow.check(data, SCHEMA, out=clean, on_invalid="repair")
    assert clean.read_bytes().decode().split("\n")[1:] == [
        "P1,70.5,A",
        "P1,300,A",
        "P1,,A",
        "P2,,Bé",
        "",
    ]
    assert clean.stat().st_mode & 0o777 == 0o600


def test_it_never_overwrites_the_table(data):
    with pytest.raises(synthflow.InputError, match="is the table itself"):
        synthflow.check(data, SCHEMA, out=data, on_invalid="repair")
    assert data.read_bytes().decode() == TABLE
