"""Run synthflow over a folder of cases, and print errors, time and memory beside recorded peers.

Each case is a folder with schema.yaml, train.csv and test.csv (either may be gzipped), and a
case.yaml that names the `target`. docs/benchmarks.md defines the figures.
"""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import synthflow
from synthflow.public.spec import read_yaml

PEERS = Path(__file__).with_name("peers.csv")
PEERS_EPSILON = 1
ERRORS = ["avg_rmspe", "corr", "tstr_linear", "tv2", "tv3"]
LARGEST_LEAD = 10


def timed(home: Path, *arguments: object) -> tuple[float, float]:
    """The wall seconds and peak megabytes of one whole command, start-up included."""
    command = [sys.executable, "-m", "synthflow", *map(str, arguments)]
    environment = os.environ | {"SYNTHFLOW_HOME": str(home)}
    started = time.perf_counter()
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as process:
        messages = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(messages)
    per_megabyte = 2**20 if sys.platform == "darwin" else 2**10
    return time.perf_counter() - started, usage.ru_maxrss / per_megabyte


def synthesize(case: Path, synthesizer: str, options: argparse.Namespace, scratch: Path) -> tuple:
    """Each run's table, and its seconds and megabytes."""
    train, schema, tables, costs = next(case.glob("train.csv*")), case / "schema.yaml", [], []
    for run in range(options.runs):
        name = f"{case.name}-{synthesizer}-{run}"
        home, model = scratch / name / "home", scratch / name / "model"
        tables.append((options.keep or scratch) / f"{name}.csv")
        timed(home, "budget", "set", synthflow.Schema.load(schema).name, "--epsilon", 1000)
        recipe = ["--schema", schema, "--epsilon", options.epsilon, "--synthesizer", synthesizer]
        fit = timed(home, "fit", train, *recipe, "--out", model)
        sample = timed(home, "sample", model, "--out", tables[-1])
        costs.append((fit[0] + sample[0], max(fit[1], sample[1])))
    return tables, costs


def score(case: Path, synthesizer: str, tables: list, costs: list, scratch: Path) -> dict:
    train, test = (next(case.glob(f"{part}.csv*")) for part in ("train", "test"))
    schema = case / "schema.yaml"
    target = read_yaml(case / "case.yaml")["target"]
    out = scratch / f"{case.name}-{synthesizer}"
    scores = synthflow.evaluate(train, tables, schema, holdout=test, target=target, out=out)
    summary = scores.summary.iloc[0].rename({"tstr_excess": "tstr_linear"})
    seconds, peaks = zip(*costs, strict=True)
    return {"case": case.name, "peer": synthesizer, **summary[ERRORS], "runs": len(tables)} | {
        "seconds": np.median(seconds),
        "peak_mb": round(max(peaks)),
        "invalid": scores.results["invalid"].sum(),
    }


def leads(ours: pd.DataFrame, peers: pd.DataFrame) -> pd.DataFrame:
    """For each synthesizer and error, the geometric mean over cases of the best peer's by ours."""
    floors = pd.Series(0.0, ERRORS).where(pd.Index(ERRORS) != "tstr_linear", 1)
    best = peers.groupby("case")[ERRORS].min().clip(floors, axis=1)
    errors = ours.set_index(["case", "peer"])[ERRORS].clip(floors, axis=1)
    ratios = errors.rdiv(best, level="case").clip(upper=LARGEST_LEAD).dropna(how="all")
    return np.exp(np.log(ratios).groupby("peer").mean())


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path, help="the folder of cases")
    parser.add_argument("--case", action="append", help="run only this one; may be repeated")
    parser.add_argument("--synthesizer", action="append", help="may be repeated; default: mosaic")
    parser.add_argument("--epsilon", type=float, default=PEERS_EPSILON)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--keep", type=Path, help="a folder that keeps the synthetic tables")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    cases = [path.parent for path in sorted(options.cases.glob("*/case.yaml"))]
    cases = [case for case in cases if case.name in (options.case or [case.name])]
    if not cases:
        sys.exit(f"{options.cases} holds no such case. Each is a folder with a case.yaml.")
    with tempfile.TemporaryDirectory() as scratch:
        # Scoring comes last: a child's peak memory starts at its parent's.
        made = {
            entry: synthesize(*entry, options, Path(scratch))
            for entry in itertools.product(cases, options.synthesizer or ["mosaic"])
        }
        ours = pd.DataFrame(score(*entry, *runs, Path(scratch)) for entry, runs in made.items())
    peers = pd.read_csv(PEERS)
    peers = peers[peers["case"].isin(ours["case"]) & (options.epsilon == PEERS_EPSILON)]
    table = (
        pd.concat([ours, peers]).sort_values("case", kind="stable").rename(columns={"peer": "by"})
    )
    print(table.to_string(index=False, na_rep="", float_format="{:.4g}".format))
    if len(peers):
        print("\nThe peers' seconds were recorded on another machine. Lead over the best peer:")
        print(leads(ours, peers).rename_axis(None).round(2).to_string())


if __name__ == "__main__":
    main()
