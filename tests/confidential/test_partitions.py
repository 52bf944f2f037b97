"""However a table is cut into files, batches and partitions, it is the same table."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

import synthflow
from synthflow.confidential import gate
from synthflow.confidential.data import limits
from synthflow.confidential.data.sources import open_source
from synthflow.confidential.mechanisms import noise
from synthflow.confidential.mechanisms.bounding import rows_to_keep
from synthflow.confidential.partitions.loading import Loaded
from synthflow.confidential.partitions.partition import Partition
from synthflow.confidential.partitions.workers import THIS_PROCESS
from synthflow.confidential.statistics.pairs import pair_tables
from synthflow.public.encoding import Cells, count_rows
from synthflow.public.schema import Schema
from tests import partitioned, tables
from tests.confidential.data.reading import one_column, typed


def loaded(data, schema=partitioned.SCHEMA):
    schema = Schema.load(schema)
    return Loaded([open_source(data, schema)], schema, THIS_PROCESS, unattended=False)


def cut_at_random(folder, seed, monkeypatch, endings=(".csv", ".parquet")):
    rng = np.random.default_rng(seed)
    monkeypatch.setattr(limits, "CELLS_AT_ONCE", 16 * int(rng.integers(150, 900)))
    cuts = [0, *rng.integers(0, partitioned.ROWS, 6)]  # the first file is empty
    return partitioned.write_files(folder, cuts, rng.choice(endings, 4))


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return partitioned.write_files(tmp_path_factory.mktemp("whole"))


@pytest.mark.parametrize("seed", range(2))
def test_any_split_gives_the_same_statistics(whole, tmp_path, seed, monkeypatch):
    tape = partitioned.recorded(lambda: partitioned.release(whole, tmp_path / "a"))
    parts = cut_at_random(tmp_path, seed, monkeypatch)
    partitioned.assert_repeats(tape, lambda: partitioned.release(parts, tmp_path / "b"))


@pytest.mark.parametrize("seed", range(5))
def test_any_split_holds_the_rows_that_are_read_in_one_piece(whole, tmp_path, seed, monkeypatch):
    wanted = typed(whole, partitioned.SCHEMA)
    found = loaded(cut_at_random(tmp_path, seed, monkeypatch)).without([]).gathered()

    np.testing.assert_equal(found.patients, wanted.patients)
    for name, cells in wanted.cells.items():
        np.testing.assert_equal(vars(found.cells[name]), vars(cells))


@pytest.mark.parametrize("ending", [".csv", ".parquet"])
def test_the_faults_of_batches_add_up_to_those_that_check_finds(tmp_path, ending, monkeypatch):
    parts = cut_at_random(tmp_path, 1, monkeypatch, [ending])
    with pytest.raises(synthflow.InputError) as raised:
        synthflow.fit(parts, partitioned.SCHEMA, 1)
    assert raised.value.args[:-1] == synthflow.check(parts, partitioned.SCHEMA).faults


def test_a_fault_is_placed_by_its_row_in_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "CELLS_AT_ONCE", 16 * 2)
    pd.DataFrame({"x": [1, 1, 1, 0.5, 1, 0.5]}).to_parquet(tmp_path / "t.parquet")
    [fault] = loaded(tmp_path / "t.parquet", one_column(type="integer", min=0, max=1)).faults()
    assert "2 cells (rows 4, 6)" in fault


@pytest.mark.parametrize("group_rows", [1, 70, 248])
@pytest.mark.parametrize("spelling", ["P{}", "p{}", "Pat-{}"])
def test_row_groups_change_no_patient_or_label(tmp_path, group_rows, spelling, monkeypatch):
    monkeypatch.setattr(limits, "CELLS_AT_ONCE", 16 * 96)
    frame, patients = tables.frame(400), np.arange(400) % 130
    frame["patient"] = list(map(spelling.format, patients))
    frame.astype({"patient": object}).to_parquet(tmp_path / "t.parquet", row_group_size=group_rows)
    table = loaded(tmp_path / "t.parquet", tables.schema(2)).without([]).gathered()

    np.testing.assert_equal(table.patients, patients)
    np.testing.assert_equal(table.columns, typed(frame, tables.schema(2)).columns)


@pytest.mark.parametrize("cell", [b"\xe9", b"A" * 10_001, None, b" a "])
def test_an_odd_label_in_a_dictionary_reads_as_it_does_in_plain_text(tmp_path, cell):
    cells = pa.array([b"A", cell, b"B"], pa.binary())
    pyarrow.parquet.write_table(pa.table({"x": cells}), tmp_path / "t.parquet")
    schema = one_column(type="category", values=["A", "B", "é"], nullable=True)
    wanted = typed(b"x\nA\n%s\nB\n" % (cell or b""), schema).cells["x"]
    np.testing.assert_equal(vars(typed(tmp_path / "t.parquet", schema).cells["x"]), vars(wanted))


@pytest.mark.parametrize("spell", [str, int])
def test_files_of_categoricals_may_have_more_labels_together_than_their_codes_hold(tmp_path, spell):
    for start in 0, 100, 200:
        cells = pd.Categorical([spell(n) for n in range(start, start + 100)] + [None], ordered=True)
        pd.DataFrame({"x": cells}).to_parquet(tmp_path / f"{start:03}.parquet")
    schema = one_column(type="category", values=list(range(300)), nullable=True)
    values = loaded(tmp_path / "*.parquet", schema).without([]).gathered().columns["x"]
    np.testing.assert_equal(values, np.insert(np.arange(300.0), [100, 200, 300], np.nan))


def test_max_rows_and_opting_out_hold_across_files(tmp_path, monkeypatch):
    table = loaded(cut_at_random(tmp_path, 0, monkeypatch))
    kept = np.bincount(gate.bounded(table.without(["p7"])).gathered().patients)
    assert np.bincount(kept).tolist() == [1, 0, 0, partitioned.ROWS // 5 - 1]


@given(st.lists(st.integers(-1, 5), max_size=30), st.integers(1, 4))
def test_each_patient_keeps_the_rows_with_their_lowest_lots(patients, max_rows):
    lots = np.random.default_rng(0).random(len(patients))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(noise, "uniforms", lambda _: lots)
        kept = rows_to_keep(np.array(patients, int), max_rows)
    ranks = pd.Series(lots).groupby(patients).rank() if patients else []
    assert kept.tolist() == [p >= 0 and r <= max_rows for p, r in zip(patients, ranks, strict=True)]


@pytest.mark.parametrize("largest", [2**24, 2**24 + 1, 10**15])
def test_packing_changes_no_value(largest):
    frame = pd.DataFrame({"x": [largest, largest - 1, -largest]})
    table = loaded(frame, one_column(type="integer", min=-largest, max=largest)).without([])
    assert table.gathered().columns["x"].tolist() == frame["x"].tolist()


@pytest.mark.parametrize("rows", [0, 50, 20_000])
def test_pair_tables_are_those_that_are_counted_one_by_one(rows):
    table = typed(tables.frame(20_000)[:rows], tables.schema())
    cuts = {"age": [0, 40, 70, 110], "bmi": [10, 25, 90], "cost": range(0, 2000, 100)}
    cuts |= {"ward": [-0.5, 0.5, 1.5, 3.5], "smoker": [-0.5, 0.5, 1.5]}
    columns = [Cells.per_bin(name, np.array(edges, float)) for name, edges in cuts.items()]
    columns += [columns[0].merged(np.zeros(4, int))] * 70  # more than an array has axes
    wanted = np.block([[count_rows([a, b], table.columns) for b in columns] for a in columns])
    np.testing.assert_equal(pair_tables(columns, Partition(table)), wanted)
