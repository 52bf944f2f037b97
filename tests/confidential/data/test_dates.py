from datetime import date, datetime

import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

import synthflow
from synthflow.confidential.data.cells import Flaw
from tests.confidential.data.reading import one_column, typed


def read(data, **column):
    """Each cell as the column shows it, or its flaw."""
    if isinstance(data, list):
        data = pd.DataFrame({"x": data})
    table = typed(data, one_column(**{"type": "date", "nullable": True} | column))
    cells, show = table.cells["x"], table.schema.columns["x"].show
    return [
        Flaw(flaw) if flaw >= Flaw.UNREADABLE else None if pd.isna(value) else show(value)
        for value, flaw in zip(cells.values, cells.flaws, strict=True)
    ]


def test_plain_spellings_need_no_format():
    spellings = [
        *("2021-03-04", "2021-3-4", "2021/03/04", "04.03.2021", "4.3.2021", "04MAR2021"),
        *("4-Mar-2021", "4 March 2021", "March 4, 2021", "2021-03-04 10:15:00.250"),
        *("2021-03-04T23:59:59-05:00", "04MAR2021:10:15:00"),
    ]
    assert read(spellings) == ["2021-03-04"] * len(spellings)


def test_times_are_read_to_the_second_by_their_own_clock():
    cells = ["2021-03-04", "2021-03-04 10:15:00.250", "2021-03-04T10:15Z", "4.3.2021 12:05 AM"]
    times = ["00:00:00", "10:15:00", "10:15:00", "00:05:00"]
    assert read(cells, type="datetime") == [f"2021-03-04 {time}" for time in times]


def test_one_cell_does_not_decide_how_another_is_read():
    cells = ["13/04/2021", "04/13/2021", "04/04/2021", "03/04/2021", "4.3.21", "44259"]
    assert read(cells) == ["2021-04-13", "2021-04-13", "2021-04-04", *[Flaw.AMBIGUOUS] * 3]


def test_moments_that_do_not_exist_are_invalid():
    cells = ["2021-02-29", "2021-13-01", "2021-03-04 24:10", "4 Smarch 2021", "soon", "inf"]
    assert read(cells) == [Flaw.UNREADABLE] * len(cells)


@pytest.mark.parametrize(
    ("date_format", "cell", "kind", "moment"),
    [
        ("%d/%m/%Y", "03/04/2021", "date", "2021-04-03"),
        ("%m/%d/%y", "3/4/21", "date", "2021-03-04"),
        ("%m/%d/%y", "3/4/69", "date", "1969-03-04"),
        ("%Y%m%d", 20211104, "date", "2021-11-04"),
        ("%d%m%Y", 1122021, "date", "2021-12-01"),
        ("%b %Y", "Mar 2021", "date", "2021-03-01"),
        ("%d/%m/%Y", "2021-03-04", "date", "2021-03-04"),
        ("%d/%m/%Y %I:%M %p", "03/04/2021 1:05 PM", "datetime", "2021-04-03 13:05:00"),
        ("sas", 11142, "date", "1990-07-04"),
        ("sas", "-1", "date", "1959-12-31"),
        ("sas", 86_461, "datetime", "1960-01-02 00:01:01"),
        ("excel", 44259.9, "date", "2021-03-04"),
        ("excel", "44259.427083333", "datetime", "2021-03-04 10:15:00"),
    ],
)
def test_a_format(date_format, cell, kind, moment):
    assert read([cell], type=kind, format=date_format) == [moment]


@pytest.mark.parametrize(
    "cells",
    [
        pa.array([date(1969, 3, 4), None]),
        pa.array([date(1969, 3, 4), None], pa.date64()),
        pa.array([datetime(1969, 3, 4, 23, 59), None], pa.timestamp("ns")),
        pa.array([datetime(1969, 3, 3, 23, 30), None], pa.timestamp("ms", "+02:00")),
    ],
)
def test_stored_dates_need_no_format(cells, tmp_path):
    pyarrow.parquet.write_table(pa.table({"x": cells}), tmp_path / "t.parquet")
    for data in tmp_path / "t.parquet", pd.DataFrame({"x": cells.to_pandas()}):
        assert read(data, format="sas") == ["1969-03-04", None]


def test_bounds_clamp_and_codes_are_gaps():
    cells = ["1900-01-01", "2030-01-01", "31.12.9999", "-99", ""]
    column = {"min": "2015-01-01", "max": "2026-12-31", "missing": ["9999-12-31", -99]}
    assert read(cells, **column) == ["2015-01-01", "2026-12-31", None, None, None]


def test_an_ambiguous_cell_stops_a_run_with_its_cause_but_not_its_value():
    frame = pd.DataFrame({"x": ["2021-03-04", "07/08/1931"]})
    with pytest.raises(synthflow.InputError, match=r"row 2\) is ambiguous.*`format`") as raised:
        synthflow.fit(frame, one_column(type="date"), 1)
    assert "1931" not in str(raised.value)
