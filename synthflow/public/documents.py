"""YAML and other small text files that users write, within limits that keep reading them quick."""

from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.composer import Composer
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.events import AliasEvent

from synthflow.errors import InputError
from synthflow.public.text import decode

LARGEST_BYTES = 4 * 2**20
DEEPEST_NESTING = 32
MOST_ENTRIES = 250_000
"""Keys and values together. An alias counts as all that it stands for."""


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(LARGEST_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if len(content) > LARGEST_BYTES:
        size = f"{LARGEST_BYTES // 2**20} MiB"
        raise InputError(f"{path} is over {size}, the limit. Is it the file that you meant?")
    return decode(content)


def read_yaml(path: Path) -> dict[str, Any]:
    text = read_text(path)
    reader = YAML(typ="safe", pure=True)
    reader.Composer, reader.Constructor = _Bounded, _AsSpelled
    try:
        content = reader.load(text)
    except InputError as error:
        raise InputError(f"{path} {error}") from None
    except Exception as error:  # odd text makes the reader raise more than its own errors
        raise InputError(f"{path} is not valid YAML{_where(error)}.") from None
    if not isinstance(content, dict):
        raise InputError(f"{path} holds no `key: value` lines. Is it the YAML file that you meant?")
    return content


def is_true(scalar: object) -> bool:
    """For other tools' files, whose booleans `read_yaml` leaves as text."""
    return str(scalar).lower() in ("true", "yes")


class _Bounded(Composer):
    def __init__(self, loader: Any = None) -> None:
        super().__init__(loader)
        self._nesting = self._entries = 0
        self._entries_of: dict[str, int] = {}

    def compose_node(self, parent: Any, index: Any) -> Any:
        event, before = self.parser.peek_event(), self._entries
        if isinstance(event, AliasEvent):
            node = super().compose_node(parent, index)
            # An anchor that is still open has no size yet: the alias makes it endless.
            self._count(self._entries_of.get(event.anchor, MOST_ENTRIES))
            return node
        if self._nesting == DEEPEST_NESTING:
            raise InputError(
                f"nests more than {DEEPEST_NESTING} deep, the limit. Check its brackets."
            )
        self._count(1)
        self._entries_of.pop(event.anchor, None)
        self._nesting += 1
        node = super().compose_node(parent, index)
        self._nesting -= 1
        self._entries_of[event.anchor] = self._entries - before
        return node

    def _count(self, entries: int) -> None:
        self._entries += entries
        if self._entries > MOST_ENTRIES:
            raise InputError(
                f"has more than {MOST_ENTRIES:,} keys and values, the limit, counting what its "
                "aliases repeat. Shorten its lists."
            )


class _AsSpelled(SafeConstructor):
    """Leaves scalars as text, so that labels such as `0123`, `1.10` and `true` keep their form."""

    def construct_sequence(self, node: Any, deep: bool = False) -> Any:
        for item in node.value:  # in a list, `NULL` is a label too
            if item.tag == "tag:yaml.org,2002:null":
                item.tag = "tag:yaml.org,2002:str"
        return super().construct_sequence(node, deep)


for _tag in ("int", "float", "bool", "timestamp", "value"):
    _AsSpelled.add_constructor(f"tag:yaml.org,2002:{_tag}", SafeConstructor.construct_yaml_str)


def _where(error: Exception) -> str:
    """The line, but nothing of its text: a table may have been given by mistake."""
    if not isinstance(error, MarkedYAMLError) or error.problem_mark is None:
        return ". Save it as plain text"
    line = f" at line {error.problem_mark.line + 1}"
    if "duplicate key" in str(error.problem):
        return f"{line}. A key stands twice; remove one"
    return (
        f"{line}. Check its brackets and indent, use plain spaces (no tabs or no-break spaces), "
        "and put quotes around text that starts with a sign such as > or *"
    )
