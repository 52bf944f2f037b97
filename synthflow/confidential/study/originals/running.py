"""Running an original tool. Rows go to its adapter and back through pipes, as JSON."""

import json
import os
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from synthflow.confidential.evaluation.yardstick import Yardstick
from synthflow.confidential.study.originals import environments
from synthflow.confidential.study.trial import Trial
from synthflow.errors import RunError
from synthflow.public.arrays import Columns
from synthflow.public.originals import ORIGINALS, Tool
from synthflow.public.schema import NumericColumn, ValueColumn
from synthflow.public.studies.runs import Scores

ADAPTERS = Path(__file__).with_name("adapters")
IN_MEMORY = Path("/dev/shm")


@dataclass(frozen=True, repr=False)
class Output:
    columns: Columns
    claimed_epsilon: float | None


def run(trial: Trial) -> Output:
    """The tool is told the schema's bounds and labels, and the exact number of rows."""
    name, columns, rows = trial.cell.synthesizer, trial.schema.modelled, trial.real_rows()
    request = {
        "method": name.partition("-")[2],
        "epsilon": trial.cell.epsilon,
        "delta": trial.delta,
        "settings": trial.settings.model_dump(exclude={"time_limit"}, exclude_none=True),
        "columns": [_described(c) | {"values": rows[k].tolist()} for k, c in columns.items()],
    }
    reply = _ask(ORIGINALS[name].tool, request, trial.settings.time_limit)
    if "error" in reply:
        raise RunError(f"{name} failed: {reply['error']}")
    synthetic = zip(columns.items(), np.array(reply["columns"], float), strict=True)
    return Output({k: column.snap(values) for (k, column), values in synthetic}, reply["epsilon"])


def score(yardstick: Yardstick, output: Output) -> Scores:
    scores = yardstick.score_table(output.columns)
    return scores.model_copy(update={"claimed_epsilon": output.claimed_epsilon})


def _described(column: ValueColumn) -> dict[str, Any]:
    if isinstance(column, NumericColumn):
        kind = "number" if column.type == "number" else "integer"
        return {"type": kind, "min": column.min, "max": column.max, "nullable": column.nullable}
    return {"type": "label", "min": 0, "max": len(column.labels) - 1, "nullable": column.nullable}


def _ask(tool: Tool, request: dict[str, Any], seconds: float) -> dict[str, Any]:
    with _adapter(tool) as process:
        try:
            reply, _ = process.communicate(json.dumps(request).encode(), seconds)
        except subprocess.TimeoutExpired:
            raise RunError(f"It took over {seconds:g} seconds. Raise `time_limit`.") from None
    if process.returncode:
        raise RunError(f"{tool.package} crashed with status {process.returncode}.")
    return json.loads(reply)


@contextmanager
def _adapter(tool: Tool) -> Iterator[subprocess.Popen[bytes]]:
    """Tools start processes, and write logs, checkpoints and their input to files. None stays."""
    environments.ensure_installed(tool)
    with TemporaryDirectory(dir=IN_MEMORY if IN_MEMORY.is_dir() else None) as scratch:
        places = dict.fromkeys(["HOME", "TMPDIR", "XDG_DATA_HOME", "XDG_CACHE_HOME"], scratch)
        with subprocess.Popen(
            [environments.python_of(tool), "-B", ADAPTERS / f"run_{tool.name}.py"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=scratch,
            env=environments.apart_from_ours() | places | {"CUDA_VISIBLE_DEVICES": ""},
            process_group=0,
        ) as process:
            try:
                yield process
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
