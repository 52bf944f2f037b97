"""Time every command and its Python call, on a small table and a large one.

    python benchmarks/commands.py [--large 200000]

It makes its own tables, as scale.py does. Run it on a quiet machine.
"""

import argparse
import json
import logging
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from scale import KINDS, UNITS, Bench

from synthflow.confidential.synthesizers.registry import BUILT_IN

TARGET = "c0"


def prepared(bench: Bench, rows: int, columns: int) -> dict[str, object]:
    """A job, in a folder of its own."""
    folder = Path(tempfile.mkdtemp(dir=bench.folder))
    listed = {f"c{place}": KINDS[place % len(KINDS)] for place in range(columns)}
    schema = {"name": folder.name, "unit": UNITS["patient"], "lifetime_epsilon": 1000}
    (folder / "schema.yaml").write_text(json.dumps(schema | {"columns": listed}))
    job = {"data": str(bench.table(rows, columns)), "schema": str(folder / "schema.yaml")}
    job |= {"out": str(folder / "out"), "epsilon": 1, "target": TARGET}
    (folder / "job.yaml").write_text(json.dumps(job))
    return job


def commands(job: dict) -> Iterator[tuple[str, list]]:
    folder, table = Path(job["out"]).parent, [job["data"], "--schema", job["schema"]]
    yield "--help", ["--help"]
    yield "check", ["check", *table]
    for name in BUILT_IN:
        options = ["--epsilon", 1, "--synthesizer", name, "--out", folder / name]
        yield f"fit {name}", ["fit", *table, *options]
    yield "sample", ["sample", folder / "mosaic", "--out", folder / "sample.csv"]
    yield "release", ["release", folder / "job.yaml"]
    scored = [job["data"], folder / "sample.csv", "--schema", job["schema"], "--target", TARGET]
    yield "evaluate", ["evaluate", *scored, "--out", folder / "scores"]
    yield "study", ["study", folder / "job.yaml", "--out", folder / "study"]


def calls(job: dict) -> Iterator[tuple[str, Callable[[], object]]]:
    import pandas as pd

    import synthflow
    from synthflow.flows.release import release_flow

    folder, frame, schema = Path(job["out"]).parent, pd.read_parquet(job["data"]), job["schema"]
    model, fresh = synthflow.load(folder / "mosaic"), lambda: tempfile.mkdtemp(dir=folder)
    synthetic = model.sample()
    yield "check", lambda: synthflow.check(frame, schema)
    yield "fit mosaic", lambda: synthflow.fit(frame, schema, 1)
    yield "sample", model.sample
    yield "release", lambda: synthflow.release(frame, schema, 1, out=fresh(), target=TARGET)
    yield (
        "evaluate",
        lambda: synthflow.evaluate(frame, synthetic, schema, out=fresh(), target=TARGET),
    )
    yield "the flow release", lambda: release_flow(str(folder / "job.yaml"))


def call_seconds(job: dict) -> dict[str, float]:
    seconds = {}
    for name, call in calls(job):
        start = time.perf_counter()
        call()
        seconds[name] = time.perf_counter() - start
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--large", type=int, default=200_000, help="rows of the large table")
    sizes = [(5000, 10), (parser.parse_args().large, 30)]
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder))
        jobs = [prepared(bench, *size) for size in sizes]
        print("| Command |", *(f"{rows:,} × {columns} |" for rows, columns in sizes))
        print("|---|---|---|")
        for steps in zip(*map(commands, jobs), strict=True):
            usages = [bench.timed(*arguments) for _, arguments in steps]
            figures = (f"{each.seconds:.1f} s, {each.gigabytes:.2f} GB |" for each in usages)
            print(f"| `{steps[0][0]}` |", *figures, flush=True)

        # Only now, since a command's peak memory starts at that of this process.
        from synthflow.flows.server import prefect_server

        os.environ["SYNTHFLOW_HOME"] = str(bench.folder / "home")
        os.environ.pop("SYNTHFLOW_LEDGER_URL", None)
        logging.disable(logging.WARNING)
        with prefect_server():
            _imports, small, large = map(call_seconds, [jobs[0], *jobs])
        for name in small:
            print(f"| in Python: {name} | {small[name]:.2f} s | {large[name]:.2f} s |")


if __name__ == "__main__":
    main()
