"""A recipe's synthesizers, checked and ready to run, before anything is charged."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from synthflow.confidential.oracle import Oracle
from synthflow.confidential.synthesizers.registry import Synthesizer, find
from synthflow.errors import InputError
from synthflow.public.job import Choice, Device, Recipe
from synthflow.public.models.samplers import Sampler
from synthflow.public.originals import ORIGINALS
from synthflow.public.schema import Schema
from synthflow.public.spec import Spec

Built = TypeVar("Built")


@dataclass(frozen=True)
class Candidate:
    """One synthesizer with one value for each setting."""

    name: str
    synthesizer: Synthesizer[Any]
    settings: Spec
    device: str

    @property
    def chosen_settings(self) -> dict[str, Any]:
        return self.settings.model_dump(mode="json", exclude_unset=True)

    def fit(self, oracle: Oracle) -> Sampler:
        return self.synthesizer.fit(oracle.without_rules(), self.settings, self.device)


def candidates(recipe: Recipe, schema: Schema) -> list[Candidate]:
    """Every combination of settings that the recipe lists. Reports all wrong ones at once."""
    return expand(recipe.synthesizers, partial(_candidate, device=recipe.device, schema=schema))


def expand(choices: Iterable[Choice], build: Callable[[str, dict[str, Any]], Built]) -> list[Built]:
    """What `build` makes of each name with each combination of its settings."""
    found: list[Built] = []
    problems: list[str] = []
    for name, grid in (item for choice in choices for item in choice.items()):
        for settings in _combinations(grid):
            try:
                found.append(build(name, settings))
            except InputError as error:
                problems += error.args
    if problems or not found:
        raise InputError(*dict.fromkeys(problems or ["synthesizers: name at least one."]))
    return found


def _combinations(grid: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    axes = [value if isinstance(value, list) and value else [value] for value in grid.values()]
    return (dict(zip(grid, values, strict=True)) for values in itertools.product(*axes))


def _candidate(name: str, settings: dict[str, Any], device: Device, schema: Schema) -> Candidate:
    if name in ORIGINALS:
        raise InputError(
            f"{name} is for studies only: nothing proves its ε, so its output may not be "
            "published. Use `synthflow study`, or another synthesizer."
        )
    synthesizer = find(name)
    parsed = synthesizer.settings.parse(settings, name)
    return Candidate(name, synthesizer, parsed, _device_for(synthesizer, device, schema))


def _device_for(synthesizer: Synthesizer[Any], device: Device, schema: Schema) -> str:
    refuse_missing_gpu(device)
    if device == "cpu" or synthesizer.gains_from_gpu is None:
        return "cpu"
    return (
        "cuda" if device == "cuda" or (synthesizer.gains_from_gpu(schema) and has_gpu()) else "cpu"
    )


def refuse_missing_gpu(device: Device) -> None:
    if device == "cuda" and not has_gpu():
        raise InputError("device: PyTorch finds no CUDA GPU here. Use `cpu` or `auto`.")


def has_gpu() -> bool:
    import torch

    return torch.cuda.is_available()
