import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from synthflow.confidential.data.cells import Flaw, read_cells
from synthflow.confidential.data.ids import patient_numbers, plain_ids
from synthflow.public.schema import Schema
from tests.confidential.data.reading import one_column, rows

GAP = (None, Flaw.NONE)
UNREADABLE = (None, Flaw.UNREADABLE)


def read(cell, mark=".", **column):
    column = Schema.load(one_column(nullable=True, **column)).columns["x"]
    cells = read_cells(pa.chunked_array([[cell]]), column, mark)
    [value], [flaw] = cells.values, cells.flaws
    return (
        value
        if flaw == Flaw.NONE and value == value
        else (None if np.isnan(value) else value, flaw)
    )


@pytest.mark.parametrize(
    ("cell", "mark", "expected"),
    [
        (" +1.5e1 ", ".", 15),
        ("−3", ".", -3),
        (".5", ".", 0.5),
        ("1.234", ".", 1.234),
        ("1,234", ",", 1.234),
        ("1,234.5", ".", 1234.5),
        ("1.234,5", ",", 1234.5),
        ("1 234,5", ",", 1234.5),
        ("1'234", ".", 1234),
        ("70,5", ".", 70.5),
        ("70.5", ",", 70.5),
        ("9,876", ".", 9.876),  # the only reading within the bounds
        ("1,234", ".", UNREADABLE),
        ("1.234", ",", UNREADABLE),
        ("6000", ".", (5000, Flaw.CLAMPED)),
        (-11, ".", (-10, Flaw.CLAMPED)),
        *[
            (cell, ".", GAP)
            for cell in ("", "NA", "#N/A", "null", ".", "-99", "-99.0", -99, np.nan)
        ],
        *[(cell, ".", UNREADABLE) for cell in ("70 kg", "<5", "inf", "1e999", "1,2,3", np.inf)],
    ],
)
def test_numbers(cell, mark, expected):
    assert read(cell, mark, type="number", min=-10, max=5000, missing=[-99, "."]) == expected


@pytest.mark.parametrize(("cell", "expected"), [("7.0", 7), (7.0, 7), ("7.5", UNREADABLE)])
def test_integers(cell, expected):
    assert read(cell, type="integer", min=0, max=9) == expected


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        (" icu ", 0),
        ("NA", 1),
        ("n/a", GAP),
        ("2.0", 2),
        (2, 2),
        ("mg", 3),
        ("Mg", 4),
        ("MG", UNREADABLE),
        ("1.10", 6),
        ("1.100", UNREADABLE),
        ("Kuru", UNREADABLE),
        ("-9", GAP),
        ("-9.0", GAP),
    ],
)
def test_labels(cell, expected):
    labels = ["ICU", "NA", "02", "mg", "Mg", "1.1", "1.10"]
    assert read(cell, type="category", values=labels, missing=[-9]) == expected


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("TRUE", 1),
        ("y", 1),
        ("1.0", 1),
        (True, 1),
        ("No", 0),
        (0, 0),
        ("9.0", GAP),
        ("2", UNREADABLE),
    ],
)
def test_booleans(cell, expected):
    assert read(cell, type="boolean", missing=[9]) == expected


@pytest.mark.parametrize(("nullable", "kept"), [(True, [1, None, None, 9]), (False, [1, 9])])
def test_the_repair_makes_a_gap_or_else_leaves_the_row_out(nullable, kept):
    schema = one_column(type="integer", min=0, max=9, nullable=nullable)
    assert rows(pd.DataFrame({"x": [1, "many", None, 50]}), schema) == [(each,) for each in kept]


@pytest.mark.parametrize(
    ("ids", "numbers"),
    [
        (["p7", " P7 ", '"P7"', "\N{REPLACEMENT CHARACTER}P7", "P70"], [0, 0, 0, 0, 1]),
        (["007", "7", "7.0", "'007", "70"], [0, 0, 0, 0, 1]),
        (["Zoé", "Zoe\u0301", "Zoe"], [0, 0, 1]),
        ([2**60, 2**60 + 1], [0, 1]),
        (["a", "", None, "NA", '""'], [0, -1, -1, -1, -1]),
    ],
)
def test_spellings_of_an_id_are_one_patient(ids, numbers):
    assert patient_numbers(pa.chunked_array([ids])).tolist() == numbers


@pytest.mark.parametrize("kind", ["number", "integer"])
def test_a_signalling_nan_becomes_a_plain_one(kind):
    column = Schema.load(one_column(type=kind, min=0, max=9, nullable=True)).columns["x"]
    as_r_stores_na = np.full(20, 0x7FF00000000007A2, np.uint64).view(float)
    odd, plain = (
        read_cells(pa.chunked_array([cells]), column, ".").values.tobytes()
        for cells in (as_r_stores_na, np.full(20, np.nan))
    )
    assert odd == plain


def test_a_long_id_is_the_same_when_a_gap_has_made_it_a_float():
    whole, floating = (plain_ids(pa.chunked_array([[x]]))[0] for x in (19850412345, 19850412345.0))
    assert whole.to_pylist() == floating.to_pylist() == ["19850412345"]


def test_one_more_label_cannot_overflow_the_codes_of_a_parquet_file(tmp_path):
    small = pa.dictionary(pa.int8(), pa.string())
    chunks = [pa.array([f"L{n + k}" for n in range(100)]).cast(small) for k in (0, 100)]
    pq.write_table(pa.table({"x": pa.chunked_array(chunks)}), tmp_path / "t.parquet")
    assert len(set(rows(tmp_path / "t.parquet", one_column(type="category")))) == 200
