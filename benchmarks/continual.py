"""Simulate a table that grows, and compare the errors of `continual` and `refit` at one total ε.

The case is a folder with schema.yaml and train.csv, which may be gzipped. A fifth of its rows are
there on the first night, and the rest arrive evenly, in the file's order. Each scored night's
release is held against the real rows so far.
"""

import argparse
import logging
import math
import os
import tempfile
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd

import synthflow
from synthflow.confidential.continual.horizon import Horizon
from synthflow.confidential.continual.nights import Tonight
from synthflow.confidential.evaluation.foreign import score_foreign
from synthflow.confidential.gate import Reading
from synthflow.pipelines.release.continual import checked, release_night
from synthflow.public.accounting import DEFAULT_DELTA, Cost, largest_rho
from synthflow.public.documents import read_yaml
from synthflow.public.job import Job
from synthflow.public.release import PARQUET_FILE, Release
from synthflow.public.studies import rmspe

FIRST_SHARE = 0.2
ROW_ID = "benchmark_row"
ERRORS = ["tv2", "avg_rmspe"]


def nightly_epsilon(total: float, nights: int) -> float:
    """The ε of each of so many releases whose Rényi costs add up to the total's."""
    return Cost.line(largest_rho(total, DEFAULT_DELTA) / nights, math.inf).epsilon(DEFAULT_DELTA)


def close_unscored(job: Job, schema: synthflow.Schema, due: date) -> None:
    """The night's rows join the trees, but no model is fitted."""
    with Horizon.locked(job, *checked(job, schema)) as horizon:
        horizon.close(Tonight(Reading(job.data), due), key=str(due))


def errors(release: Release, job: Job, schema: synthflow.Schema) -> dict[str, float]:
    [run], _ = score_foreign(Reading(job.data), [release.folder / PARQUET_FILE], None, schema, None)
    return {"tv2": run.scores.tv2, "avg_rmspe": rmspe.over_columns([run.scores], "avg")}


def simulate(options: argparse.Namespace, scratch: Path) -> pd.DataFrame:
    rows = pd.read_csv(next(options.case.glob("train.csv*")), dtype=str, keep_default_na=False)
    rows[ROW_ID] = np.arange(len(rows))
    content = read_yaml(options.case / "schema.yaml") | {"lifetime_epsilon": 1000}
    content["columns"][ROW_ID] = {"type": "id"}
    schema = synthflow.Schema.load(content)
    job = Job.parse(
        {"name": "growing", "data": scratch / "rows.parquet", "schema": options.case}
        | {"out": scratch / "continual", "epsilon": options.epsilon, "row_id": ROW_ID}
        | {"repeat": "continual", "horizon": options.nights}
    )
    each_night, results = nightly_epsilon(options.epsilon, options.nights), []
    sizes = np.linspace(FIRST_SHARE * len(rows), len(rows), options.nights).round().astype(int)
    for night, size in enumerate(sizes, start=1):
        rows[:size].to_parquet(job.data)
        due = date.today() + timedelta(days=night)
        if night % options.every:
            close_unscored(job, schema, due)
            continue
        releases = {
            "continual": release_night(job, schema, due),
            "refit": synthflow.release(job.data, schema, each_night, out=scratch / "refit"),
        }
        for method, release in releases.items():
            found = errors(release, job, schema)
            results.append({"method": method} | found)
            print(f"{night:5} {method:9}", *map("{:.4f}".format, found.values()), flush=True)
    return pd.DataFrame(results)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", type=Path, help="the case's folder")
    parser.add_argument("--epsilon", type=float, default=3, help="of all nights together")
    parser.add_argument("--nights", type=int, default=365)
    parser.add_argument("--every", type=int, default=10, help="score every so many nights")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    logging.getLogger("synthflow").setLevel(logging.ERROR)
    print("night method   ", *ERRORS)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SYNTHFLOW_HOME"] = str(Path(scratch, "home"))
        os.environ.pop("SYNTHFLOW_LEDGER_URL", None)
        means = simulate(options, Path(scratch)).groupby("method")[ERRORS].mean()
    means.loc["continual / refit"] = means.loc["continual"] / means.loc["refit"]
    print(f"\nMeans:\n{means.rename_axis(None).to_string(float_format='{:.4g}'.format)}")


if __name__ == "__main__":
    main()
