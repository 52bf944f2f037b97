"""Time `fit`, `release` and `sample` on large tables, as whole commands.

    python benchmarks/scale.py [--rows 10000000] [--only fit]...

It makes its own tables, and needs 4 GB of disk. Run it on a quiet machine.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute
import pyarrow.parquet

from synthflow.public.threads import on_threads

PARTS = ("fit", "wide", "sample", "release")
UNITS = {"row": "row", "patient": {"patient": "patient", "max_rows": 5}}
ROWS_PER_PATIENT = 4
GROUP_ROWS = 1_000_000
FACTORS = 6
READ = """
import sys, time, pyarrow.dataset, pyarrow.parquet
start = time.perf_counter()
pyarrow.parquet.read_table(sys.argv[1])
print(time.perf_counter() - start)
"""

WARDS = [f"Ward {letter}" for letter in "ABCDEFGHIJKL"]
DIAGNOSES = [f"{letter}{number:02}" for letter in "CEIJKN" for number in range(50)]
KINDS: list[dict[str, Any]] = [
    {"type": "integer", "min": 0, "max": 110},
    {"type": "number", "min": 0, "max": 1_000_000, "decimals": 2},
    {"type": "category", "values": WARDS},
    {"type": "number", "min": 10, "max": 90, "decimals": 1, "nullable": True},
    {"type": "boolean"},
    {"type": "date", "min": "2015-01-01", "max": "2026-12-31"},
    {"type": "integer", "min": 0, "max": 365, "nullable": True},
    {"type": "category", "values": DIAGNOSES, "nullable": True},
    {"type": "number", "min": 0, "max": 1000},
    {"type": "category", "values": ["low", "middle", "high"]},
]


def cells(kind: int, score: np.ndarray, rng: np.random.Generator) -> pa.Array:
    """A column of one of the kinds, which rises with a standard score."""
    gaps = rng.random(len(score), np.float32) < 0.15 if KINDS[kind].get("nullable") else None
    if labels := KINDS[kind].get("values"):
        codes = np.minimum(np.exp(score) * len(labels) / 5, len(labels) - 1).astype(np.int32)
        return pa.array(labels).take(pa.array(codes, mask=gaps))
    values = {
        0: lambda: (55 + 17 * score).clip(0, 105).astype(int),
        1: lambda: np.exp(7 + 1.2 * score).round(2),
        3: lambda: (27 + 4 * score).round(1),
        4: lambda: score > 0.8,
        5: lambda: np.datetime64("2021-01-01") + (600 * score).astype(int),
        6: lambda: np.exp(1 + score).astype(int),
        8: lambda: np.exp(2 + score / 2),
    }[kind]()
    return pa.array(values, mask=gaps)


def write_table(path: Path, rows: int, columns: int) -> None:
    """Columns that share hidden factors. A patient's rows lie anywhere in the file."""

    def group(start: int) -> pa.Table:
        rng, size = np.random.default_rng(start), min(GROUP_ROWS, rows - start)
        factors = rng.standard_normal((FACTORS, size))
        numbers = pa.array(rng.integers(0, rows // ROWS_PER_PATIENT, size)).cast(pa.string())
        table = {"patient": pa.compute.binary_join_element_wise("P", numbers, "")}
        for place in range(columns):
            score = 0.7 * (factors[place % FACTORS] + rng.standard_normal(size, np.float32))
            table[f"c{place}"] = cells(place % len(KINDS), score, rng)
        return pa.table(table)

    with pyarrow.parquet.ParquetWriter(path, group(rows - 1).schema) as writer:
        for table in on_threads(group, range(0, rows, GROUP_ROWS)):
            writer.write_table(table)


@dataclass(frozen=True)
class Usage:
    seconds: float
    cpu_seconds: float
    gigabytes: float

    def line(self, what: str, remark: str = "") -> str:
        figures = f"{self.seconds:.1f} s | {self.cpu_seconds:.1f} s | {self.gigabytes:.2f} GB"
        return f"| {what} | {figures} | {remark} |"


@dataclass(frozen=True)
class Bench:
    folder: Path

    def table(self, rows: int, columns: int) -> Path:
        path = self.folder / f"{rows}x{columns}.parquet"
        if not path.exists():
            # A command's peak memory starts at that of this process, which must stay small.
            with ProcessPoolExecutor(1) as other:
                other.submit(write_table, path, rows, columns).result()
        return path

    def arrow_seconds(self, rows: int, columns: int) -> float:
        command = [sys.executable, "-c", READ, self.table(rows, columns)]
        return min(float(subprocess.check_output(command)) for _ in range(2))

    @cache  # noqa: B019 (there is one bench)
    def synthesize(self, command: str, rows: int, columns: int, unit: str) -> tuple[Usage, Path]:
        run = Path(tempfile.mkdtemp(dir=self.folder))
        listed = {f"c{place}": KINDS[place % len(KINDS)] for place in range(columns)}
        schema = {"name": run.name, "unit": UNITS[unit], "columns": listed}
        (run / "schema.json").write_text(json.dumps(schema))
        options = ["--schema", run / "schema.json", "--epsilon", 1, "--out", run / "out"]
        return self.timed(command, self.table(rows, columns), *options), run / "out"

    def timed(self, *arguments: object) -> Usage:
        command = [sys.executable, "-m", "synthflow", *map(str, arguments)]
        variables = os.environ | {"SYNTHFLOW_HOME": str(self.folder / "home")}
        variables.pop("SYNTHFLOW_LEDGER_URL", None)
        with tempfile.TemporaryFile("w+") as log:
            start = time.perf_counter()
            process = subprocess.Popen(command, env=variables, stdout=log, stderr=log)
            _, status, used = os.wait4(process.pid, 0)
            if status:
                log.seek(0)
                sys.exit(log.read())
        peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        return Usage(time.perf_counter() - start, used.ru_utime + used.ru_stime, peak / 1e9)


def lines(bench: Bench, rows: int, parts: list[str]) -> Iterator[str]:
    tenth = rows // 10
    if "fit" in parts:
        arrow = bench.arrow_seconds(rows, 30)
        for unit in UNITS:
            small, large = (bench.synthesize("fit", n, 30, unit)[0] for n in (tenth, rows))
            growth = f"{large.seconds / small.seconds:.1f} × a tenth of the rows"
            against = f"{large.seconds / arrow:.1f} × pyarrow's {arrow:.2f} s"
            yield small.line(f"`fit`, {tenth:,} × 30, by {unit}")
            yield large.line(f"`fit`, {rows:,} × 30, by {unit}", f"{against}; {growth}")
    if "wide" in parts:
        usage, _ = bench.synthesize("fit", rows // 100, 300, "row")
        yield usage.line(f"`fit`, {rows // 100:,} × 300, by row")
    if "sample" in parts:
        _, model = bench.synthesize("fit", tenth, 30, "row")
        for count, name in (tenth // 2, "a.csv"), (tenth, "b.csv"), (tenth, "b.parquet"):
            usage = bench.timed("sample", model, "--rows", count, "--out", bench.folder / name)
            yield usage.line(f"`sample`, {count:,} × 30, to {Path(name).suffix}")
    if "release" in parts:
        usage, _ = bench.synthesize("release", rows, 30, "patient")
        yield usage.line(f"`release`, {rows:,} × 30, by patient")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--only", action="append", choices=PARTS)
    options = parser.parse_args()
    print("| Command | Wall | CPU | Peak memory | |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for line in lines(Bench(Path(folder)), options.rows, options.only or list(PARTS)):
            print(line, flush=True)


if __name__ == "__main__":
    main()
