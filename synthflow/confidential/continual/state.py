"""What a continual job keeps between nights. It holds exact sums, so it is confidential."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import safetensors.numpy
from pydantic import TypeAdapter

from synthflow.confidential.continual.arrivals import Roll
from synthflow.confidential.continual.questions import Questions
from synthflow.confidential.mechanisms.tree import Tree
from synthflow.errors import RunError
from synthflow.ledger.home import home
from synthflow.public.folders import clear_staging, new_file
from synthflow.public.guarantee import Charge
from synthflow.public.locks import locked
from synthflow.public.night import Night
from synthflow.public.schema import Schema
from synthflow.public.text import fold

FORMAT = 1
STATE_FILE = "state.safetensors"


@dataclass(frozen=True)
class Terms:
    """What the charge was for. None of it may change before the horizon ends."""

    schema: Schema
    epsilon: float
    delta: float
    horizon: int
    row_id: str
    out: Path
    """Two job files may share a `name`, but not their totals. The folder may be moved."""

    def differences(self, other: "Terms") -> list[str]:
        mine, theirs = (
            vars(each) | {"schema": each.schema.model_dump(exclude={"lifetime_epsilon"})}
            for each in (self, other)
        )
        if not self.out.exists():
            del mine["out"]
        return [key for key in mine if mine[key] != theirs[key]]


@dataclass(frozen=True, eq=False, repr=False)
class State:
    terms: Terms
    charge: Charge
    questions: Questions
    night: Night
    seal: str
    """A random name for this night's draw of noise, which the ledger witnesses."""
    roll: Roll
    trees: tuple[Tree, ...]
    earlier_seals: tuple[str, ...] = ()
    """Of the nights that this one was built on."""


@contextmanager
def claimed(account: str, job: str) -> Iterator[Path]:
    """The path of a job's state, once no other run has it and no unsaved draw lies beside it."""
    name = hashlib.sha256(json.dumps([fold(account), job]).encode()).hexdigest()[:16]
    folder = home() / "continual" / name
    with locked(folder):
        folder.chmod(0o700)
        clear_staging(folder)
        yield folder / STATE_FILE


def save(state: State, path: Path) -> None:
    """One file, so that the roll and the trees change together or not at all."""
    tensors: dict[str, Any] = {}
    description = json.dumps(_codec().dump_python(state, mode="json", context=tensors))
    content = safetensors.numpy.save(tensors, {"format": str(FORMAT), "state": description})
    with new_file(path, mode=0o600) as staged:
        staged.write_bytes(content)


def load(path: Path) -> State | None:
    if not path.exists():
        return None
    try:
        with safetensors.safe_open(path, "numpy") as file:
            metadata = file.metadata()
        if int(metadata["format"]) > FORMAT:
            raise RunError(f"A newer synthflow wrote {path}. Upgrade to go on with its horizon.")
        tensors = safetensors.numpy.load_file(path)
        return _codec().validate_python(json.loads(metadata["state"]), context=tensors)
    except (OSError, ValueError, KeyError, TypeError, safetensors.SafetensorError):
        raise RunError(
            f"The working state {path} is damaged, or may not be read. Check its permissions, "
            "or restore a copy that was made after the last night."
        ) from None


@cache
def _codec() -> TypeAdapter[State]:
    return TypeAdapter(State)
