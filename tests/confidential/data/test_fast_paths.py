"""Other rows decide whether a short cut is taken, so it must never change how a cell is read."""

import re
from unittest.mock import patch

import numpy as np
import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from synthflow.confidential.data import cells, delimited
from synthflow.confidential.data.marks import Marks
from synthflow.confidential.data.numbers import EITHER_MARK, plain_numbers
from synthflow.confidential.data.quotes import Quoting
from synthflow.public.schema import Schema
from tests.confidential.data.reading import one_column, rows

PARTS = [*"0125.,+-eE x_", "000", "999", "inf", "nan", "NA", "−", "٣", "\0"]
cell = (
    st.lists(st.sampled_from(PARTS), max_size=6).map("".join)
    | st.floats().map(repr)
    | st.decimals().map(str).map(lambda text: text.replace(".", ","))
    | st.integers().map(str)
)


@settings(max_examples=300)
@given(
    st.lists(st.lists(cell, max_size=2), min_size=1, max_size=6),
    st.sampled_from([".", ",", EITHER_MARK]),
    st.sampled_from(["integer", "number"]),
    st.booleans(),
    st.data(),
)
def test_numbers_read_the_same_either_way(chunks, mark, kind, nullable, data):
    text = pa.chunked_array(chunks, pa.string())
    missing = data.draw(st.lists(st.sampled_from(["1,000", *text.to_pylist()]), max_size=1))
    schema = one_column(type=kind, min=-5, max=2000, nullable=nullable, missing=missing)
    column = Schema.load(schema).modelled["x"]

    def read(fast):
        with patch.object(cells, "is_varied_text", return_value=fast):
            typed = cells.read_cells(text, column, mark)
        return typed.values, typed.flaws

    np.testing.assert_equal(read(fast=True), read(fast=False))


def test_plain_numbers_take_the_fast_way():
    text = pa.chunked_array([["-70,5", "", "NA", "1e3"], ["1.234"]])
    np.testing.assert_equal(plain_numbers(text, ","), [-70.5, np.nan, np.nan, 1000, np.nan])


COLUMN = {"type": "category", "values": ["1", '"', "1,1", "1 1", "é"], "nullable": True}
BITS = [b'"', b'""', b'"1"', b'"1,1"', b",", b",", b"1", b"1,1\n", b" ", b"\xe9", b"\xc3\xa9"]
BITS += [b"\n", b"\r\n", b"\r", b"\xef\xbb\xbf"]


@settings(max_examples=200)
@given(
    st.lists(st.sampled_from(BITS), max_size=25),
    st.integers(4, 12),
    st.sampled_from([("x", "x"), ("x,y", "xy"), ("x,y", "y")]),
    st.booleans(),
)
def test_a_file_reads_the_same_in_blocks_as_in_one_careful_pass(bits, block, layout, nullable):
    header, names = layout
    content = b"".join([f"{header}\n".encode(), *bits])
    schema = one_column() | {"columns": dict.fromkeys(names, COLUMN | {"nullable": nullable})}
    with patch.object(delimited, "BLOCK_BYTES", block):
        in_blocks = rows(content, schema)
    with (
        patch.object(Quoting, "is_plain", return_value=False),
        patch.object(delimited, "_may_have_blank_rows", return_value=True),
    ):
        assert in_blocks == rows(content, schema)


CELL = rb'(?:(?:"[^"\r\n]*")+|[^",\r\n]*)'


@settings(max_examples=300)
@given(st.lists(st.sampled_from([b'"1",', b'"1,""1"\n', b"1," * 29, *BITS[:4], b"\r", b"\n"])))
def test_quotes_are_plain_just_if_they_wrap_cells_wherever_a_word_of_bits_ends(parts):
    text = b"".join(parts)
    wanted = bool(re.fullmatch(rb"%s(?:[,\r\n]%s)*" % (CELL, CELL), text))
    for shift in range(64):
        assert Quoting(",").is_plain(Marks(b"," * shift + text)) == wanted
