"""A job's grid: synthesizers × settings × ε × sizes × repeats, checked before any cell runs."""

from __future__ import annotations

import hashlib
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, Self

from synthflow.confidential.evaluation.real import RealRows, Split
from synthflow.confidential.evaluation.yardstick import Yardstick
from synthflow.confidential.gate import Data, Reading, scrubbed
from synthflow.confidential.study import methods
from synthflow.confidential.study.methods import PRIVATE_LEARNERS, Method
from synthflow.confidential.study.originals.environments import ensure_installed
from synthflow.confidential.study.trial import Trial
from synthflow.confidential.synthesizers.candidates import expand
from synthflow.errors import InputError
from synthflow.public.job import StudyRecipe
from synthflow.public.originals import ORIGINALS
from synthflow.public.schema import Schema
from synthflow.public.spec import Spec
from synthflow.public.studies.runs import Cell
from synthflow.public.train_job import NON_PRIVATE


@dataclass(frozen=True, repr=False)
class Planned:
    trial: Trial
    """Set for the CPU."""
    wants_gpu: bool
    fingerprint: str
    """Changes with the cell's rows, its settings and synthflow's code. It is confidential."""

    @property
    def cell(self) -> Cell:
        return self.trial.cell


@dataclass(frozen=True)
class _Entrant:
    """One method with one value for each setting."""

    name: str
    method: Method[Any]
    settings: Spec


@dataclass(frozen=True, repr=False)
class _Ground:
    """What all cells of one size share."""

    size: int
    split: Split
    digest: str
    yardstick: Yardstick

    @classmethod
    def of(cls, real: RealRows, size: int, salt: str) -> Self:
        split = real.split(size)
        yardstick = Yardstick(
            split.train.schema, split.train.columns, split.prediction(), split.attacks()
        )
        return cls(size, split, salt + split.digest(), yardstick)


def lay_out(
    reading: Reading, holdout: Data | None, schema: Schema, recipe: StudyRecipe, key: str = ""
) -> list[Planned]:
    """Every cell, once: a method at a time, in the job's order, with the largest table first.

    Grids with different keys share no fingerprint.
    """
    recipe.check_against(schema)
    recipe.check_goals()
    entrants = expand(recipe.methods, partial(_entrant, recipe=recipe))

    def plan() -> list[Planned]:
        real = RealRows.read(reading, holdout, schema, recipe.target)
        sizes = _sizes(recipe, len(real), reading.unattended)
        grounds = [_Ground.of(real, size, f"{key}{name}") for name, size in sizes.items()]
        cells = (p for e in entrants for ground in grounds for p in _cells(e, ground, recipe))
        return list({each.fingerprint: each for each in cells}.values())

    return scrubbed(plan)


def _entrant(name: str, settings: dict[str, Any], recipe: StudyRecipe) -> _Entrant:
    method = methods.find(name)
    parsed = method.settings.parse(settings, name)
    if name in (*PRIVATE_LEARNERS, NON_PRIVATE) and recipe.target is None:
        raise InputError(f"{name} needs a column to predict. Name it as `target`.")
    if name in ORIGINALS and recipe.scheduler is None:  # a cluster's workers have their own
        ensure_installed(ORIGINALS[name].tool)
    return _Entrant(name, method, parsed)


def _sizes(recipe: StudyRecipe, rows: int, unattended: bool) -> dict[int | str, int]:
    """Each size, under a name for its cells."""
    sizes: dict[int | str, int] = {size: rows if size == "all" else size for size in recipe.sizes}
    if unattended:  # a failure, or two sizes run as one, would tell how long the table is
        return {name: min(size, rows) for name, size in sizes.items()}
    if (largest := max(sizes.values())) > rows:
        raise InputError(f"sizes: the table has fewer than {largest:,} usable rows. Use `all`.")
    return {size: size for size in sorted(sizes.values(), reverse=True)}


def _cells(entrant: _Entrant, ground: _Ground, recipe: StudyRecipe) -> Iterator[Planned]:
    method, settings = entrant.method, entrant.settings
    shared = _code_digest(), ground.digest, recipe.delta, recipe.device, settings.model_dump_json()
    epsilons = recipe.epsilon if method.aims_at_epsilon else (None,)
    for epsilon, repeat in itertools.product(epsilons, range(1, recipe.repeats + 1)):
        cell = Cell(
            synthesizer=entrant.name,
            params=settings.model_dump(mode="json", exclude_unset=True),
            epsilon=epsilon,
            size=ground.size,
            repeat=repeat,
            privacy=method.privacy,
        )
        yield Planned(
            Trial(cell, settings, recipe.delta, "cpu", ground.split, ground.yardstick),
            _wants_gpu(method, recipe, ground.split.train.schema),
            hashlib.sha256(repr((*shared, cell.model_dump_json())).encode()).hexdigest(),
        )


def _wants_gpu(method: Method[Any], recipe: StudyRecipe, schema: Schema) -> bool:
    if recipe.device == "cpu" or method.gains_from_gpu is None:
        return False
    return recipe.device == "cuda" or method.gains_from_gpu(schema)


@cache
def _code_digest() -> str:
    """The source, not the version: an install from git changes one without the other."""
    files = sorted(Path(__file__).parents[2].rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()
