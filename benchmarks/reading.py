"""Time reading a CSV file into a typed table, against Arrow's reader alone.

    python benchmarks/reading.py [--rows 1000000] [--repeats 5]

It makes its own tables, and gives the best of the repeats. Run it on a quiet machine.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from synthflow.confidential.data.sources import open_source, read_rows
from synthflow.confidential.data.table import Table
from synthflow.public.schema import Schema

COLUMNS = {
    "patient": {"type": "id"},
    "age": {"type": "integer", "min": 0, "max": 110},
    "bmi": {"type": "number", "min": 10, "max": 90, "nullable": True},
    "cost": {"type": "number", "min": 0, "max": 1_000_000},
    "score": {"type": "number", "min": -10, "max": 10},
    "admitted": {"type": "date", "min": "2015-01-01", "max": "2026-12-31"},
    "ward": {"type": "category", "values": ["A", "B", "ICU"]},
    "smoker": {"type": "boolean"},
}
BY_PATIENT = {"patient": "patient", "max_rows": 5}
CASES = {
    "by row": ("row", "none"),
    "by patient": (BY_PATIENT, "none"),
    "by patient, text in quotes": (BY_PATIENT, "needed"),
}


def write_table(path: Path, rows: int, quoting: str) -> None:
    rng = np.random.default_rng(0)
    columns = {
        "patient": np.strings.add("P", rng.integers(0, rows // 4, rows).astype(str)),
        "age": rng.integers(18, 95, rows),
        "bmi": pa.array(rng.normal(27, 4, rows).round(1), mask=rng.random(rows) < 0.15),
        "cost": rng.lognormal(7, 1, rows).round(2),
        "score": rng.normal(size=rows).round(6),
        "admitted": np.datetime64("2015-01-01") + rng.integers(0, 4000, rows),
        "ward": rng.choice(["A", "B", "ICU"], rows),
        "smoker": rng.random(rows) < 0.2,
    }
    pyarrow.csv.write_csv(pa.table(columns), path, pyarrow.csv.WriteOptions(quoting_style=quoting))


def read(path: Path, schema: Schema) -> Table:
    return Table.typed(read_rows(open_source(path, schema)), schema)


def seconds(work: Callable[[], object], repeats: int) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return min(once() for _ in range(repeats))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    print("| Table | Arrow alone | synthflow | Ratio | Against a tenth of the rows |")
    print("|---|---|---|---|---|")
    for case, (unit, quoting) in CASES.items():
        schema = Schema.load({"name": "reading", "unit": unit, "columns": COLUMNS})
        with tempfile.TemporaryDirectory() as folder:
            whole, tenth = Path(folder, "whole.csv"), Path(folder, "tenth.csv")
            write_table(whole, options.rows, quoting)
            write_table(tenth, options.rows // 10, quoting)
            arrow = seconds(partial(pyarrow.csv.read_csv, whole), options.repeats)
            ours = seconds(partial(read, whole, schema), options.repeats)
            small = seconds(partial(read, tenth, schema), options.repeats)
        print(
            f"| {case} | {arrow:.2f} s | {ours:.2f} s | {ours / arrow:.1f} | {ours / small:.1f} |"
        )


if __name__ == "__main__":
    main()
