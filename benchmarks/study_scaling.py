"""Time one study on one worker and on two: what orchestration adds, and what a worker gains.

    python benchmarks/study_scaling.py [--seconds 300] [--synthesizer mosaic]

It makes its own table. Run it on a quiet machine with at least two cores.
"""

import argparse
import json
import math
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

ROWS = 10_000
COLUMNS = 8
TRIAL_CELLS = 5


def write_inputs(folder: Path) -> None:
    rng = np.random.default_rng(0)
    values = rng.normal(size=(ROWS, COLUMNS)) @ rng.random((COLUMNS, COLUMNS)) + 20
    table = pd.DataFrame(values).add_prefix("x")
    table.to_csv(folder / "table.csv", index=False)
    columns = {name: {"type": "number", "min": 0, "max": 40} for name in table}
    schema = {"name": "scaling", "unit": "row", "columns": columns}
    (folder / "schema.yaml").write_text(json.dumps(schema))


def study(folder: Path, synthesizer: str, cells: int, workers: int) -> tuple[float, pd.Series]:
    """The seconds of the whole command, and those that each cell spent on its own work."""
    out = Path(tempfile.mkdtemp(dir=folder))
    job = {
        "data": "table.csv",
        "schema": "schema.yaml",
        "out": str(out),
        "target": "x0",
        "epsilon": 1,
        "synthesizers": [synthesizer],
        "baselines": False,
        "repeats": cells,
        "workers": workers,
    }
    (folder / "job.yaml").write_text(json.dumps(job))
    start = time.perf_counter()
    command = [sys.executable, "-m", "synthflow", "study", folder / "job.yaml"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    seconds = time.perf_counter() - start
    results = pd.read_csv(out / "results.csv")
    return seconds, results.seconds + results.scoring_seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=300, help="the length on one worker")
    parser.add_argument("--synthesizer", default="mosaic")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_inputs(folder)
        _, trial = study(folder, options.synthesizer, TRIAL_CELLS, workers=1)
        cells = min(math.ceil(options.seconds / trial.median()), 1000)
        alone, work = study(folder, options.synthesizer, cells, workers=1)
        paired, _ = study(folder, options.synthesizer, cells, workers=2)
    print(f"{cells} cells of {options.synthesizer}, whose own work took {work.sum():.1f} s")
    print(f"one worker:  {alone:.1f} s; orchestration adds {alone / work.sum() - 1:.1%}")
    print(f"two workers: {paired:.1f} s; {alone / paired:.2f} times as fast")


if __name__ == "__main__":
    main()
