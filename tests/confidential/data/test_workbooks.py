from datetime import date, datetime

import pytest
import xlsxwriter

import synthflow
from tests import tables
from tests.confidential.data.reading import SCHEMA, one_column, rows

HEADER = ["Patient", "Body_Mass", "ward"]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "t.xlsx"


def write(path, corner=(0, 0), **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yyyy"}) as book:
        for name, content in sheets.items():
            sheet = book.add_worksheet(name)
            for number, cells in enumerate(content):
                sheet.write_row(corner[0] + number, corner[1], cells)
            if name == "hidden":
                sheet.hide()
    return path


def test_the_table_is_found_among_sheets_titles_and_blank_rows(path):
    table = [["Export"], [], HEADER, [1, 70.5, "A"], [], [" "], ["P2", "1,5", "Bé"], [3, "x", "A"]]
    write(path, (2, 1), notes=[["ward"]], empty=[], hidden=[HEADER, [9, 9, "A"]], table=table)

    assert rows(path) == [(70.5, 0), (1.5, 1), (None, 0)]
    [fault] = synthflow.check(path, SCHEMA).faults
    assert "'body mass': 1 cell (row 10) is not a number" in fault
    assert "Body_Mass: {" in synthflow.draft_schema(write(path, notes=[["a"]], table=table))


def test_each_cell_keeps_its_own_type(path):
    cells = [date(1970, 1, 3), datetime(1970, 1, 4, 12), "05.01.1970", True]
    write(path, table=[["x"], *([cell] for cell in cells)])
    schema = one_column(type="date", min="1970-01-01", max="1980-01-01", nullable=True)
    assert rows(path, schema) == [(2,), (3,), (4,), (None,)]


def test_text_with_a_mark_before_three_digits_is_read_only_if_the_bounds_decide(path):
    write(path, table=[["x"], [1.234], ["1.234"], ["1,234"], ["25.125"], ["25,125"], ["0.125"]])
    schema = one_column(type="number", min=0, max=2000, nullable=True)
    assert rows(path, schema) == [(1.234,), (None,), (None,), (25.125,), (25.125,), (0.125,)]


def test_errors_and_impossible_durations_spoil_no_other_row(path):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["x", 1])
        sheet.write_formula(2, 0, "=1/0", None, "#DIV/0!")
        sheet.write_formula(3, 0, "=NA()", None, "#N/A")
        sheet.write(4, 0, 1e300, book.add_format({"num_format": "[h]:mm"}))
        sheet.write(5, 0, 2)
    schema = one_column(type="integer", min=0, max=9, nullable=True)

    assert rows(path, schema) == [(1,), (None,), (None,), (None,), (2,)]
    assert "2 cells (rows 3, 5)" in synthflow.check(path, schema).faults[0]


def test_an_unattended_run_pays_before_it_opens_a_workbook(path, tmp_path):
    path.write_text("no workbook")
    with pytest.raises(synthflow.RunError, match=r"(?s)is damaged.*The charge stands"):
        tables.release_unattended(path, SCHEMA, tmp_path / "out")


def test_a_date_beyond_the_calendar_spoils_its_own_row_alone(path):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        for number, cells in enumerate(
            [[*HEADER, "seen"], [1, 70, "A"], [2, 80, "A"], [3, 90, "A"]]
        ):
            sheet.write_row(number, 0, cells)
        sheet.write_number(2, 3, -999_999_999_999, book.add_format({"num_format": "dd/mm/yyyy"}))

    assert rows(path) == [(70, 0), (90, 0)]
