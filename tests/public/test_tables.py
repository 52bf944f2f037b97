import csv
import gzip

import numpy as np
import pandas as pd
import pytest

from synthflow import InputError, Schema
from synthflow.public.tables import to_arrow, to_pandas, write_table
from tests import tables
from tests.confidential.data.reading import one_column, typed

FORMULAS = ["=1+1", "+cmd", "-2+3", "@SUM(A1)", "\t=1", " =2"]
HARMLESS = ["-5", "-0.5", "-", "a,b", 'say "hi"', "a;b", "NA", "007", "Bé", "'t"]
LABELS = FORMULAS + HARMLESS
SCHEMA = tables.schema(
    columns={
        "id": {"type": "id"},
        "=label": {"type": "category", "values": LABELS, "nullable": True},
        "change, %": {"type": "number", "min": -1e15, "max": 1e15, "nullable": True},
        "count": {"type": "integer", "min": -1e15, "max": 1e15, "nullable": True},
        "flag": {"type": "boolean", "nullable": True},
    }
)
COLUMNS = {
    "=label": np.append(np.arange(len(LABELS)), np.nan),
    "change, %": np.resize([-1.5, 1e-7, 1 / 3, 1e15, np.nan], len(LABELS) + 1),
    "count": np.resize([-3, 1e15, np.nan], len(LABELS) + 1),
    "flag": np.resize([0, 1, np.nan], len(LABELS) + 1),
}
TABLE = to_arrow(Schema.load(SCHEMA), COLUMNS)


@pytest.mark.parametrize("name", ["t.csv", "t.csv.gz", "t.parquet"])
def test_we_read_our_own_files_back_unchanged(name, tmp_path):
    write_table([TABLE[:7], TABLE[7:]], tmp_path / name)
    table = typed(tmp_path / name, SCHEMA)

    np.testing.assert_equal(table.columns, COLUMNS)
    assert not any(cells.flaws.any() for cells in table.cells.values())


def test_formulas_stay_text_and_negative_numbers_stay_numbers(tmp_path):
    write_table([TABLE], tmp_path / "t.csv")
    with (tmp_path / "t.csv").open(newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file)

    assert header == ["id", "'=label", "change, %", "count", "flag"]
    assert [row[1] for row in rows] == [*(f"'{each}" for each in FORMULAS), *HARMLESS, ""]
    assert b",-1.5,-3,false\n" in (tmp_path / "t.csv").read_bytes()


def test_parquet_and_dataframes_keep_labels_and_types(tmp_path):
    write_table([TABLE], tmp_path / "t.parquet")
    assert pd.read_parquet(tmp_path / "t.parquet")["=label"].dropna().tolist() == LABELS
    assert list(map(str, to_pandas(TABLE).dtypes[1:])) == [
        "category",
        "float64",
        "Int64",
        "boolean",
    ]


def test_a_gap_in_a_lone_column_keeps_its_row(tmp_path):
    schema = Schema.load(one_column(type="integer", min=-9, max=9, nullable=True))
    write_table([to_arrow(schema, {"x": np.array([-1, np.nan, 2])})], tmp_path / "t.csv")
    np.testing.assert_equal(pd.read_csv(tmp_path / "t.csv")["x"].to_numpy(), [-1, np.nan, 2])


def test_the_ending_names_the_format_in_any_case(tmp_path):
    write_table([TABLE], tmp_path / "T.CSV.GZ")
    assert gzip.decompress((tmp_path / "T.CSV.GZ").read_bytes()).startswith(b"id,")
    with pytest.raises(InputError, match=r"End the name in \.csv"):
        write_table([TABLE], tmp_path / "t.xlsx")
