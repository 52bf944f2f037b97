"""Synthesizers by name: the built-in ones, and those that other packages add."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib.metadata import EntryPoint, entry_points
from typing import Any, Generic, TypeVar

from synthflow.confidential.oracle import Oracle
from synthflow.errors import InputError, RunError
from synthflow.public.models.samplers import Sampler
from synthflow.public.schema import Schema
from synthflow.public.spec import Spec
from synthflow.public.text import suggest

ENTRY_POINT_GROUP = "synthflow.synthesizers"
BUILT_IN = ("mosaic", "independent", "mwem", "lstm", "dpctgan", "patectgan")

Settings = TypeVar("Settings", bound=Spec)


@dataclass(frozen=True)
class Synthesizer(Generic[Settings]):
    fit: Callable[[Oracle, Settings, str], Sampler]
    """Takes the Oracle, its settings, and `cpu` or `cuda`."""
    settings: type[Settings]
    gains_from_gpu: Callable[[Schema], bool] | None = None
    """Whether a GPU is faster on tables of this schema. None if it never uses one."""


def names() -> list[str]:
    return [*BUILT_IN, *sorted(entry_points(group=ENTRY_POINT_GROUP).names)]


def find(name: str) -> Synthesizer[Any]:
    if name == "masking":
        raise InputError(
            "masking is for studies only: its bound does not cover adding or removing a patient, "
            "so its output may not be published. Use `synthflow study`, or another synthesizer."
        )
    if name in BUILT_IN:
        module = f"{__package__}.{name}:SYNTHESIZER"
        return EntryPoint(name, module, ENTRY_POINT_GROUP).load()
    added = entry_points(group=ENTRY_POINT_GROUP)
    if name not in added.names:
        raise InputError(f"There is no synthesizer '{name}'. {suggest(name, names())}")
    return _plug_in(added[name])


def _plug_in(entry: EntryPoint) -> Synthesizer[Any]:
    culprit = f"The plug-in '{entry.name}' ({entry.value})"
    try:
        synthesizer = entry.load()
    except Exception as error:
        raise InputError(f"{culprit} fails to load: {error!r}. Reinstall its package.") from None
    if not isinstance(synthesizer, Synthesizer):
        raise InputError(f"{culprit} is no `synthflow.plugin.Synthesizer`. Tell its authors.")

    def fit(oracle: Oracle, settings: Spec, device: str) -> Sampler:
        sampler = synthesizer.fit(oracle, settings, device)
        if not isinstance(sampler, Sampler):
            raise RunError(f"{culprit} made a model that cannot be stored. Tell its authors.")
        return sampler

    return replace(synthesizer, fit=fit)
