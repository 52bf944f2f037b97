import pandas as pd
import pyreadstat
import pytest

import synthflow
from tests.confidential.data.reading import one_column, rows, typed

WRITERS = {"xpt": pyreadstat.write_xport, "sav": pyreadstat.write_sav, "dta": pyreadstat.write_dta}
SAS_DAYS, SPSS_SECONDS, DAY = 3653, 12_219_379_200, 86_400  # from their origins to 1970


@pytest.fixture
def write(tmp_path):
    def write(ending, cells, **header):
        frame = pd.DataFrame({"x": cells, "other": 1.0})
        WRITERS[ending](frame, tmp_path / f"t.{ending}", **header)
        return tmp_path / f"t.{ending}"

    return write


@pytest.mark.parametrize(
    ("ending", "display", "stored", "seconds"),
    [
        ("xpt", "DATE9.", SAS_DAYS + 2, 2 * DAY),
        ("xpt", "YYMMDD10.", SAS_DAYS + 2, 2 * DAY),
        ("xpt", "DATETIME20.", SAS_DAYS * DAY + 61, 61),
        ("sav", "EDATE10", SPSS_SECONDS + 2 * DAY, 2 * DAY),
        ("sav", "DATETIME20", SPSS_SECONDS + 61, 61),
        ("dta", "%tdDD/NN/CCYY", SAS_DAYS + 2, 2 * DAY),
        ("dta", "%tc", (SAS_DAYS * DAY + 61) * 1000, 61),
    ],
)
def test_dates_are_told_by_their_format_and_none_fails_the_file(
    write, ending, display, stored, seconds
):
    path = write(ending, [stored, None, -1e30, 1e30], variable_format={"x": display})
    schema = one_column(type="datetime", min="1970-01-01", max="1970-01-10", nullable=True)
    assert rows(path, schema) == [(seconds,), (None,), (0,), (10 * DAY - 1,)]


@pytest.mark.parametrize("ending", WRITERS)
def test_a_cell_in_another_encoding_changes_no_other(write, ending):
    path = write(ending, ["Bé", "Zyx", "A"])
    path.write_bytes(path.read_bytes().replace(b"Zyx", b"Z\xe9x"))
    schema = one_column(type="category", values=["A", "Bé"], nullable=True)
    assert rows(path, schema) == [(1,), (None,), (0,)]


@pytest.mark.parametrize("ending", ["sav", "dta"])
@pytest.mark.parametrize("values", [[1, 2, 9], ["Male", "Féminin", 9]])
def test_a_schema_may_list_codes_or_their_labels(write, ending, values):
    path = write(ending, [2.0, 1, 9], variable_value_labels={"x": {1: "male", 2: "féminin"}})
    assert rows(path, one_column(type="category", values=values)) == [(1,), (0,), (2,)]


def test_codes_that_the_file_declares_missing_are_gaps(write):
    path = write("sav", [1.0, 99], missing_ranges={"x": [99]})
    assert rows(path, one_column(type="integer", min=0, max=9, nullable=True)) == [(1,), (None,)]


def test_a_draft_has_the_columns_title_but_not_its_labels(write):
    path = write(
        "dta", [3, 4], column_labels={"x": "Cause"}, variable_value_labels={"x": {3: "HIV"}}
    )
    draft = synthflow.draft_schema(path)
    assert "# guessed; Cause" in draft
    assert "HIV" not in draft


@pytest.mark.parametrize("ending", ["sav", "dta"])
def test_an_open_category_is_read_by_its_labels_since_codes_depend_on_others(write, ending):
    path = write(ending, [0, 2], variable_value_labels={"x": {0: "Asthma", 1: "HIV", 2: "Stroke"}})
    assert typed(path, one_column(type="category")).cells["x"].spellings == ("Asthma", "Stroke")
