import gzip
import tempfile
from pathlib import Path

import pandas as pd
import pyreadstat
from hypothesis import given, settings
from hypothesis import strategies as st

import synthflow
from tests import tables
from tests.audit import canaries
from tests.confidential.data.reading import rows, typed

AWKWARD = [b'"', b'""', b",", b";", b"\t", b" ", b"\0", b"\\", b"\xe9", b"\xc3", b"\xff\xfe"]
AWKWARD += [b"\xef\xbb\xbf", b"1", b"A", b"ward", b"1.234", b"1e999"]
LINE_ENDS = [b"\n", b"\r\n", b"\r"]
# Quotes in pairs: a short line that opens one and a next line that closes it are a valid row.
NOTES = ["", "x", 'a "b"', '","', '",x"', '"x,"', '""', '""""', '"a ""b"" c"', '"é"']

junk = st.lists(st.sampled_from(AWKWARD) | st.binary(max_size=2), max_size=6).map(b"".join)
junk_in_line = junk.map(lambda cell: cell.translate(None, b"\r\n"))
any_line = st.lists(junk_in_line, min_size=1, max_size=6).map(b",".join)
sound_line = st.builds(
    "P,{},{},{},{}".format,
    st.sampled_from(NOTES),
    st.sampled_from(["", "1.234", "70", '"70,5"']),
    st.sampled_from(["A", "Bé", '"A"']),
    st.sampled_from(NOTES),
).map(str.encode)


@settings(max_examples=250)
@given(st.lists(sound_line, max_size=3), any_line, st.lists(sound_line, max_size=3), st.data())
def test_one_extra_row_never_changes_how_another_is_read(before, extra, after, data):
    end = data.draw(st.sampled_from(LINE_ENDS))

    def read(*lines):
        return rows(end.join([b"patient,notes,body mass,ward,more", *lines, b""]))

    assert len(read(*before, *after)) == len(before) + len(after)
    assert read(*before, extra, *after) == read(*before) + read(extra) + read(*after)


SECRET = pd.DataFrame({name: [canaries.WORD, canaries.NUMBER] * 3 for name in tables.COLUMNS})


def saved(write):
    with tempfile.TemporaryDirectory() as folder:
        write(SECRET, Path(folder, "t.xlsx"))
        return Path(folder, "t.xlsx").read_bytes()


FILES = {
    "t.xlsx": saved(pd.DataFrame.to_excel),
    "t.xpt": saved(pyreadstat.write_xport),
    "t.sav": saved(pyreadstat.write_sav),
    "t.dta": saved(pyreadstat.write_dta),
    "t.csv": SECRET.to_csv(index=False).encode(),
    "t.csv.gz": gzip.compress(SECRET.to_csv().encode(), mtime=0),
    "t.parquet": SECRET.to_parquet(compression=None, store_schema=False),
}
damage = st.tuples(
    st.floats(0, 1), st.sampled_from([0, 1, 5, 10**6]), junk | st.sampled_from(LINE_ENDS)
)


@settings(max_examples=400)
@given(st.sampled_from(list(FILES)), st.lists(damage, max_size=3), st.booleans())
def test_a_damaged_file_gives_a_clear_error_without_a_value(name, damages, keeps_length):
    content = FILES[name]
    for share, removed, added in damages:
        at = int(share * len(content))
        content = content[:at] + added + content[at + (len(added) if keeps_length else removed) :]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).write_bytes(content)
        try:
            problems = synthflow.check(Path(folder, name), tables.schema(2)).faults
        except synthflow.InputError as error:
            problems = error.args
    assert all(name in problem and problem.endswith((".", "?")) for problem in problems)
    assert not canaries.found_in(*problems)


@st.composite
def columns(draw):
    """A column's schema, and a strategy for its cells."""
    kind = draw(st.sampled_from(["integer", "number", "category", "boolean"]))
    column = {"type": kind, "nullable": draw(st.booleans())}
    if kind == "boolean":
        return column, st.booleans()
    if kind == "category":
        label = st.text(st.characters(codec="utf-8", exclude_characters="\r\n"), max_size=3).filter(
            str.strip
        )
        values = draw(st.lists(label, min_size=1, max_size=20, unique_by=str.strip))
        return column | {"values": values}, st.sampled_from(values)
    decimals = 0 if kind == "integer" else draw(st.sampled_from([None, 0, 1, 6]))
    steps = sorted(draw(st.lists(st.integers(-(10**12), 10**12), min_size=2, max_size=2)))
    low, high = (step / 10 ** (3 if decimals is None else decimals) for step in steps)
    column |= {"min": low, "max": high}
    if kind == "number" and decimals is not None:
        column["decimals"] = decimals
    return column, st.floats() | st.integers(int(low), int(high))


@settings(max_examples=100)
@given(st.lists(columns(), min_size=1, max_size=3), st.sampled_from([0.01, 1, 500]), st.data())
def test_any_valid_schema_and_table_give_a_valid_release(drawn, epsilon, data):
    listed = {f"c{place}": column for place, (column, _) in enumerate(drawn)}
    cells = [data.draw(st.lists(each | st.none(), min_size=5, max_size=5)) for _, each in drawn]
    frame = pd.DataFrame(dict(zip(listed, cells, strict=True)), dtype=object)
    valid = {name: c.get("min", c.get("values", [True])[0]) for name, c in listed.items()}
    frame = pd.concat([frame, pd.DataFrame([valid] * 10, dtype=object)])
    with tempfile.TemporaryDirectory() as folder:
        schema = tables.schema(name=folder, columns=listed)
        release = tables.release_unattended(
            frame, schema, Path(folder), epsilon, synthesizer="mosaic"
        )
        tables.assert_valid(release.table, listed)
        assert not any(
            cells.flaws.any()
            for cells in typed(release.folder / "synthetic.csv", schema).cells.values()
        )
