"""Reading a table the way that the gate does, into plain values that tests can compare."""

import math
import tempfile
from pathlib import Path

from synthflow.confidential.data.sources import open_source, read_rows
from synthflow.confidential.data.table import Table
from synthflow.public.schema import Schema

SCHEMA = {
    "name": "clinic",
    "unit": {"patient": "patient", "max_rows": 2},
    "columns": {
        "patient": {"type": "id"},
        "body mass": {"type": "number", "min": 0, "max": 300, "nullable": True},
        "ward": {"type": "category", "values": ["A", "Bé"]},
    },
}


def typed(data, schema=SCHEMA):
    """`data` is a path, a DataFrame, or the bytes of a CSV file."""
    if isinstance(data, bytes):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "table.csv").write_bytes(data)
            return typed(Path(folder, "table.csv"), schema)
    schema = Schema.load(schema)
    return Table.typed(read_rows(open_source(data, schema)), schema)


def rows(data, schema=SCHEMA):
    """The usable rows: a label is its place in the schema, and a gap is None."""
    table = typed(data, schema)
    columns = [values.tolist() for values in table.where(table.usable).columns.values()]
    return [tuple(None if math.isnan(v) else v for v in row) for row in zip(*columns, strict=True)]


def one_column(**column):
    return {"name": "clinic", "unit": "row", "columns": {"x": column}}
