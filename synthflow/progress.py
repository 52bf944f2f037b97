"""Progress bars on standard error, drawn only where someone is watching."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress

Advance = Callable[[float], None]

console = Console(stderr=True, highlight=False, markup=False, emoji=False, soft_wrap=True)


@contextmanager
def progress(description: str, total: float) -> Iterator[Advance]:
    """Show a bar that the yielded function moves on, and remove it at the end."""
    watched = console.is_terminal or console.is_jupyter
    with Progress(console=console, transient=True, disable=not watched) as bar:
        task = bar.add_task(description, total=total)
        yield lambda amount: bar.advance(task, amount)
