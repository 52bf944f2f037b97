"""Any valid schema and any table give rows that the schema and its rules allow."""

import tempfile
import uuid
from pathlib import Path

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

import synthflow
from tests import tables

ODD_CELLS = st.sampled_from(["", "NA", "?", "inf", "-1e300", "0", "0001-01-01", "9999-12-31"])
LABELS = st.text("ab é,=\"'(0", min_size=1, max_size=4).filter(str.strip)


@st.composite
def ranges(draw):
    """A numeric column, and cells for it that may lie beyond its bounds."""
    column = {"type": draw(st.sampled_from(["integer", "number", "date", "datetime"]))}
    if column["type"] in ("date", "datetime"):
        values = st.dates() if column["type"] == "date" else st.datetimes()
    elif column["type"] == "integer":
        values = st.integers(-(10**15), 10**15)
    elif decimals := draw(st.sampled_from([None, 1, 6])):
        column["decimals"] = decimals
        values = st.integers(-(10**9), 10**9).map(lambda steps: steps / 10**decimals)
    else:
        values = st.floats(-1e15, 1e15)
    low, high = sorted([draw(values), draw(values)])
    stated = draw(st.sets(st.sampled_from(["min", "max"])))
    bounds = {key: str(bound) for key, bound in (("min", low), ("max", high)) if key in stated}
    return column | bounds, (values | st.sampled_from([low, high])).map(str)


@st.composite
def categories(draw):
    labels = draw(st.lists(LABELS, min_size=1, max_size=5, unique_by=str.strip))
    listed = {"values": labels} if draw(st.booleans()) else {}
    return {"type": "category"} | listed, st.sampled_from(labels)


@st.composite
def schemas_and_tables(draw):
    ordered = draw(ranges())
    kinds = {
        "flag": ({"type": "boolean"}, st.sampled_from(["yes", "no"])),
        **dict.fromkeys(["first", "second", "third"], ordered),
        "free": draw(ranges() | categories()),
        "label": draw(categories()),
    }
    columns = {name: kind | {"nullable": draw(st.booleans())} for name, (kind, _) in kinds.items()}
    rules = [{"order": ["first", "second", "third"]}]
    for name in "second", "free":
        if columns[name]["nullable"]:
            rules.append({"if": {"flag": False}, "then": {name: None}})
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    rows = draw(st.sampled_from([1, 30, 300]))
    table = {"patient": rng.integers(0, rows, rows)}
    for name, (_, cells) in kinds.items():
        usual = draw(st.lists(cells, min_size=1, max_size=3))
        table[name] = rng.choice([*usual * 10, draw(ODD_CELLS)], rows)
    schema = {
        "name": uuid.uuid4().hex,
        "unit": draw(st.sampled_from(["row", {"patient": "patient", "max_rows": 2}])),
        "lifetime_epsilon": 1000,
        "columns": columns,
        "rules": [rule for rule in rules if draw(st.booleans())],
    }
    return schema, pd.DataFrame(table)


@settings(max_examples=40)
@given(
    drawn=schemas_and_tables(),
    epsilon=st.sampled_from([0.5, 30]),
    synthesizer=st.sampled_from(["independent", {"mosaic": {"components": 2}}]),
)
def test_a_release_reads_back_without_a_flaw(drawn, epsilon, synthesizer, seeded_noise):
    schema, real = drawn
    with tempfile.TemporaryDirectory() as out:
        release = tables.release_unattended(real, schema, Path(out), epsilon, None, synthesizer)
        used = release.model.schema.model_copy(update={"unit": "row"})
        found = synthflow.check(release.folder / "synthetic.csv", used)

    assert not used.open_columns
    assert found.rows == release.manifest.rows
    assert not any(c.invalid or c.clamped or c.against_rules for c in found.columns)
    for name, stated in synthflow.Schema.load(schema).modelled.items():
        assert stated.is_open or used.columns[name] == stated
