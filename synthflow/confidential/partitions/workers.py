"""Who holds partitions and works on them."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeAlias

Held: TypeAlias = Any
"""A result that is still with its worker."""


class Workers(Protocol):
    def count(self) -> int:
        """How many can work at once, as of now."""

    def submit(self, work: Callable[..., object], *inputs: Held) -> Held:
        """Work may be done twice, so it must give the same each time and change no input."""

    def fetch(self, held: Sequence[Held]) -> list[Any]: ...


class ThisProcess(Workers):
    def count(self) -> int:
        return 1

    def submit(self, work: Callable[..., object], *inputs: Held) -> Held:
        return work(*inputs)

    def fetch(self, held: Sequence[Held]) -> list[Any]:
        return list(held)


THIS_PROCESS = ThisProcess()
