"""The coordinator's lines to its sites."""

import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, Concatenate, ParamSpec, TypeVar

from synthflow.confidential.federation import site
from synthflow.confidential.federation.site import Site
from synthflow.errors import SynthflowError

Link = Callable[[Callable[[], Any]], Callable[[], Any]]
"""Starts some work in a site's process, and gives a function that waits for its result."""

Given = ParamSpec("Given")
Answer = TypeVar("Answer")


def in_this_process(work: Callable[[], Any]) -> Callable[[], Any]:
    """The link of a study, whose sites need not be kept apart."""
    return work


@dataclass(frozen=True)
class Line:
    name: str
    link: Link
    key: str

    def send(
        self,
        method: Callable[Concatenate[Site, Given], Answer],
        *arguments: Given.args,
        **_: Given.kwargs,
    ) -> Callable[[], Answer]:
        return self.start(partial(site.answer, self.key, method, *arguments))

    def start(self, work: Callable[[], Any]) -> Callable[[], Any]:
        wait = self.link(work)

        def answer() -> Any:
            if isinstance(result := wait(), SynthflowError):
                raise type(result)(*(f"Site '{self.name}': {line}" for line in result.args))
            return result

        return answer


def gathered(answers: Iterable[Callable[[], Answer]]) -> list[Answer]:
    """All sites are at work before the first is waited for."""
    return [wait() for wait in list(answers)]


@contextmanager
def joined(links: Mapping[str, Link]) -> Iterator[list[Line]]:
    """A site at the end of each link, which lets go of its rows afterwards."""
    lines = [Line(name, link, secrets.token_hex(16)) for name, link in links.items()]
    try:
        gathered(line.start(partial(site.join, line.key)) for line in lines)
        yield lines
    finally:
        for line in lines:
            with suppress(SynthflowError):  # a site that is gone holds nothing
                line.start(partial(site.leave, line.key))()
