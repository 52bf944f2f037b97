"""An adapter's side of the pipes. It runs in a tool's environment, where synthflow is absent."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

LONGEST_ERROR = 300


@dataclass(frozen=True, repr=False)
class Column:
    type: str
    """`integer`, `number` or `label`. A label is its place in the schema."""
    min: float
    max: float
    nullable: bool
    values: Any
    """Floats, with NaN for a gap."""


@dataclass(frozen=True, repr=False)
class Request:
    method: str
    epsilon: float | None
    delta: float
    settings: dict[str, Any]
    columns: dict[str, Column]
    """Under plain names of their own, since tools trip over odd ones."""

    @property
    def rows(self) -> int:
        return len(self.columns["c0"].values)


def serve(synthesize: Callable[[Request], tuple[Sequence[Any], float | None]]) -> None:
    """`synthesize` returns the synthetic columns, and the ε that the tool claims."""
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # the tools print as they work
    asked = json.load(sys.stdin)
    asked["columns"] = {
        f"c{place}": Column(**column | {"values": np.array(column["values"])})
        for place, column in enumerate(asked["columns"])
    }
    try:
        columns, epsilon = synthesize(Request(**asked))
        reply = {"columns": np.array(columns, float).tolist(), "epsilon": epsilon}
    except Exception as error:
        reply = {"error": " ".join(f"{type(error).__name__}: {error}".split())[:LONGEST_ERROR]}
    with replies:
        json.dump(reply, replies)
