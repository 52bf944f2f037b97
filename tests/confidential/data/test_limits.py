import gzip
import json
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pyreadstat
import pytest
import xlsxwriter

import synthflow
from synthflow.confidential.data import delimited, quotes, sources
from synthflow.confidential.data.limits import LONGEST_CELL_BYTES, SizeLimit
from synthflow.public.schema import MOST_COLUMNS, Schema
from synthflow.public.schema.columns import MOST_LABELS
from tests import tables
from tests.confidential.data.reading import one_column, rows

DIGIT = one_column(type="integer", min=0, max=9, nullable=True)
CAPPED = """
import resource, sys, synthflow
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
for data, schema in zip(sys.argv[1::2], sys.argv[2::2]):
    try:
        synthflow.check(data, schema)
    except synthflow.InputError as error:
        print(error)
"""


def write_oversized(folder):
    """Small files that stand for far more than the cap on memory, and what refuses each."""
    (folder / "rows.csv.gz").write_bytes(
        gzip.compress(b"x\n") + gzip.compress(b"1\n" * 10**6) * 999
    )
    with (folder / "bytes.csv").open("wb") as sparse:
        sparse.write(b"x\n")
        sparse.truncate(5 * 2**30)
    (folder / "wide.csv").write_text("x" + ",a" * 100_000)
    with pyarrow.parquet.ParquetWriter(
        folder / "rows.parquet", pa.schema({"x": pa.null()})
    ) as file:
        for _ in range(51):
            file.write_table(pa.table({"x": pa.nulls(10**6)}))
    with xlsxwriter.Workbook(folder / "corner.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "x")
        sheet.write("XFD1048576", 1)
    doubled = (f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
    (folder / "aliases.yaml").write_text("".join(["a0: &a0 x\n", *doubled]))
    (folder / "loop.yaml").write_text("columns: &all {x: *all}")
    (folder / "deep.yaml").write_text("columns: " + "[" * 100_000)
    (folder / "huge.yaml").symlink_to("bytes.csv")
    return {
        "rows.csv.gz": "more than 50,000,000 rows",
        "bytes.csv": "more than 4 GiB",
        "wide.csv": "more than 20,000 columns",
        "rows.parquet": "more than 50,000,000 rows",
        "corner.xlsx": "more than 100,000,000 cells",
        "aliases.yaml": "more than 250,000 keys and values",
        "loop.yaml": "more than 250,000 keys and values",
        "deep.yaml": "more than 32 deep",
        "huge.yaml": "over 4 MiB",
    }


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_each_limit_refuses_within_a_cap_on_memory(tmp_path):
    refusals = write_oversized(tmp_path)
    (tmp_path / "schema.json").write_text(json.dumps(DIGIT))
    pairs = [("t.csv", f) if f.endswith(".yaml") else (f, "schema.json") for f in refusals]
    command = [sys.executable, "-c", CAPPED, *(tmp_path / name for pair in pairs for name in pair)]
    lines = subprocess.check_output(command, text=True).splitlines()

    for line, (name, message) in zip(lines, refusals.items(), strict=True):
        assert name in line
        assert message in line


def test_a_schema_may_use_aliases(tmp_path):
    text = "name: a\nunit: row\ncolumns: {x: &x {type: boolean}, y: *x, z: {<<: *x}}"
    (tmp_path / "s.yaml").write_text(text)
    assert list(Schema.load(tmp_path / "s.yaml").modelled) == ["x", "y", "z"]


def test_a_schemas_columns_and_labels_are_limited():
    columns = {f"c{n}": {"type": "boolean"} for n in range(MOST_COLUMNS + 1)}
    with pytest.raises(
        synthflow.InputError, match="columns: has more than 2,000 entries, the limit"
    ):
        Schema.load(DIGIT | {"columns": columns})
    with pytest.raises(synthflow.InputError, match="values: has more than 100,000 entries"):
        Schema.load(one_column(type="category", values=list(range(MOST_LABELS + 1))))


@pytest.mark.parametrize("form", [lambda frame: frame, lambda frame: frame.to_csv().encode()])
def test_an_overlong_cell_is_one_invalid_cell(form):
    cells = ["1".zfill(LONGEST_CELL_BYTES), "2".zfill(LONGEST_CELL_BYTES + 1), "3"]
    assert rows(form(pd.DataFrame({"x": cells})), DIGIT) == [(1,), (None,), (3,)]


@pytest.mark.parametrize("notes", [b"n" * 500, b'"%s"' % (b"n\n" * 250)], ids=["line", "lines"])
def test_an_overlong_row_fails_no_other(notes, monkeypatch):
    monkeypatch.setattr(quotes, "LONGEST_ROW_BYTES", 100)
    monkeypatch.setattr(delimited, "LONGEST_ROW_BYTES", 100)
    schema = one_column(type="integer", min=0, max=9)
    read = rows(b"notes,x,y\n,1,\n%s,2,\n,3,\n" % notes, schema)
    assert (read[0], read[-1]) == ((1,), (3,))


def test_a_workbook_is_measured_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "SIZE_LIMIT", SizeLimit(unpacked_bytes=2**20))
    with zipfile.ZipFile(tmp_path / "t.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet.xml", bytes(2**21))
    with pytest.raises(synthflow.InputError, match="GiB, the limit"):
        rows(tmp_path / "t.xlsx", DIGIT)


@pytest.mark.parametrize("name", ["a.csv", "a.sav", "?.parquet"])
def test_the_patient_who_passes_a_limit_fails_no_unattended_run(name, tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "SIZE_LIMIT", SizeLimit(rows=99))
    frame = pd.DataFrame({"x": np.ones(100)})
    frame.to_csv(tmp_path / "a.csv")
    pyreadstat.write_sav(frame, tmp_path / "a.sav")
    for half in "ab":
        frame[:50].to_parquet(tmp_path / f"{half}.parquet")

    with pytest.raises(synthflow.InputError, match="more than 99 rows"):
        synthflow.check(tmp_path / name, DIGIT)
    assert tables.release_unattended(tmp_path / name, DIGIT, tmp_path / "out").manifest.rows
