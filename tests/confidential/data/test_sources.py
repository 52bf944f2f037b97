import gzip
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

import synthflow
from tests import tables
from tests.confidential.data.reading import one_column, rows, typed

LABELS = one_column(type="category", values=["1", "é"], nullable=True)


def as_file(name, write):
    def saved(frame, folder):
        write(frame, folder / name)
        return folder / name

    return saved


FORMS = {
    "csv": as_file("t.csv", pd.DataFrame.to_csv),
    "gzip": as_file(
        "T.CSV.GZ", lambda f, path: path.write_bytes(gzip.compress(f.to_csv().encode()))
    ),
    "parquet": as_file("t.parquet", pd.DataFrame.to_parquet),
    "excel": as_file("t.xlsx", pd.DataFrame.to_excel),
    "sas": as_file("T.XPT", pyreadstat.write_xport),
    "spss": as_file("t.sav", pyreadstat.write_sav),
    "stata": as_file("t.dta", lambda f, path: f.astype({"bmi": "float32"}).to_stata(path)),
    "nullable": lambda frame, _: frame.convert_dtypes(),
    "arrow": lambda frame, _: frame.convert_dtypes(dtype_backend="pyarrow"),
    "objects": lambda frame, _: frame.astype(object),
    "categories": lambda frame, _: frame.astype("category"),
    "narrow": lambda frame, _: frame.astype({"bmi": "float32", "age": "uint8", "smoker": "int8"}),
    "sparse": lambda frame, _: frame.astype({"bmi": "Sparse[float]"}),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_form_gives_the_same_typed_table(form, tmp_path):
    frame = tables.frame(200, rows_each=2)
    table = typed(form(frame, tmp_path), tables.schema(2))

    wards = frame["ward"].map({"A": 0, "B": 1, "ICU": 2})
    expected = frame.drop(columns="patient").assign(ward=wards).astype(float)
    pd.testing.assert_frame_equal(pd.DataFrame(table.columns), expected, check_exact=True)
    assert table.patients.tolist() == (np.arange(200) // 2).tolist()


@pytest.mark.parametrize(
    ("cells", "codes"),
    [
        (pa.array([b"1", b"\xe9", b"\xc3\xa9", None]), [0, 1, 1, None]),
        (pa.array([b"1", b"\xe9"]).view(pa.string()), [0, 1]),
        (pa.array([b"1", b"\xe9"]).dictionary_encode(), [0, 1]),
        (pa.array([b"\xff" * 16], pa.uuid()), [None]),
        (pa.array([Decimal("1.00")]), [0]),
        (pa.array([None]), [None]),
    ],
)
def test_no_parquet_cell_fails_its_column(cells, codes, tmp_path):
    pq.write_table(pa.table({"x": cells}), tmp_path / "t.parquet")
    assert rows(tmp_path / "t.parquet", LABELS) == [(code,) for code in codes]


@pytest.mark.parametrize("odd", [b"\xff", "\ud800", [1, 2], 10**30, pd.NaT])
def test_no_dataframe_cell_fails_its_column(odd):
    frame = pd.DataFrame({"x": pd.Series([1, "é", None, odd], dtype=object)})
    assert rows(frame, LABELS) == [(0,), (1,), (None,), (None,)]


def test_a_parquet_column_of_lists_is_refused_by_its_type(tmp_path):
    pq.write_table(pa.table({"x": [[1]]}), tmp_path / "t.parquet")
    with pytest.raises(synthflow.InputError, match="column 'x' holds lists"):
        rows(tmp_path / "t.parquet", LABELS)


def test_a_table_shows_no_cell_when_printed():
    table = typed(pd.DataFrame({"x": [123.25]}), one_column(type="number", min=0, max=999))
    assert "123.25" not in f"{table} {table.cells}"
