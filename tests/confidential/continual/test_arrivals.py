import numpy as np

from synthflow.confidential.continual.arrivals import Roll
from synthflow.confidential.data.raw import RawTable, text_column
from synthflow.public.schema import Schema
from tests import growing


def arrivals(*nights, max_rows=2):
    """The rows that count on each night. A row is written `patient/visit`."""
    roll, found, schema = Roll(), [], Schema.load(growing.schema(max_rows))
    for rows in map(str.split, nights):
        patients, visits = zip(*(row.split("/") for row in rows), strict=True)
        raw = RawTable({"patient": text_column(patients), "visit": text_column(visits)})
        arrives, roll = roll.call(raw, schema, "visit", np.ones(len(rows), bool))
        found.append(" ".join(np.array(rows)[arrives]))
    return found


def test_a_row_counts_once_however_it_is_spelled_moved_or_repeated():
    assert arrivals("a/1 a/1 b/2", "c/3 B/002.0", "a/1") == ["a/1 b/2", "c/3", ""]


def test_a_patients_first_rows_count_even_after_they_leave_the_table():
    assert arrivals("a/1", "a/2", "a/3 b/4") == ["a/1", "a/2", "b/4"]


def test_the_order_of_the_table_does_not_choose_among_a_nights_rows():
    [forwards], [backwards] = arrivals("a/1 a/2 a/3 a/4"), arrivals("a/4 a/3 a/2 a/1")
    assert len(forwards.split()) == 2
    assert forwards.split() == backwards.split()[::-1]


def test_no_row_keeps_out_another_patients():
    assert arrivals("a/1 b/1", "c/1") == ["a/1 b/1", "c/1"]


def test_a_row_without_an_id_waits_until_it_has_one():
    assert arrivals("a/ /2 NA/3", "a/1 b/2") == ["", "a/1 b/2"]


def test_where_the_unit_is_the_row_its_id_is_the_patient():
    assert arrivals("a/1 a/2 a/3", "b/1 b/4", max_rows=None) == ["a/1 a/2 a/3", "b/4"]


def test_the_order_of_the_table_does_not_choose_between_rows_with_the_same_ids():
    for wards in "AB", "BA":
        cells = {"patient": "aa", "visit": "11", "ward": wards}
        raw = RawTable({name: text_column(each) for name, each in cells.items()})
        arrives, _ = Roll().call(raw, Schema.load(growing.schema(2)), "visit", np.ones(2, bool))
        assert np.array(list(wards))[arrives].tolist() == ["A"]
