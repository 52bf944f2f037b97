"""A schema that is not finished, as commented YAML."""

import re
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

LONGEST_NOTE = 120

_ADVICE = """\
# The schema is published with every release. Complete it from the codebook, never from the rows:
# - numbers and dates take `min` and `max`, and a category takes `values: [A, B]`. What you leave
#   out is found with noise, which costs accuracy;
# - remove `nullable` where the codebook demands a value, and list codes for a gap as `missing`;
# - remove the columns that nobody needs: each one takes a share of ε."""


@dataclass(frozen=True)
class DraftColumn:
    name: str
    type: str | None
    """None for a column that is left out."""
    keys: Mapping[str, object] = field(default_factory=dict)
    """Those without a value are not written."""
    note: str = ""
    nullable: bool = True

    def as_yaml(self) -> str:
        note = textwrap.shorten(_printable(self.note), LONGEST_NOTE, placeholder=" ...")
        if self.type is None:
            return f"  # {_yaml(self.name)} is left out: {note}"
        keys = {} if self.type == "id" else {**self.keys, "nullable": self.nullable}
        written = {key: value for key, value in keys.items() if value not in (None, "", [], False)}
        line = f"  {_yaml(self.name)}: {_yaml({'type': self.type} | written)}"
        return f"{line}  # {note}" if note else line


@dataclass(frozen=True)
class Draft:
    name: str
    origin: str
    """A sentence on where the columns come from, and how far to trust them."""
    columns: Sequence[DraftColumn]
    unit: str | Mapping[str, object] | None = None
    """Only where the source states it. There is no safe guess, so the schema fails without it."""

    def as_yaml(self) -> str:
        return "\n".join(
            [
                *textwrap.wrap(self.origin, 100, initial_indent="# ", subsequent_indent="# "),
                _ADVICE,
                f"name: {_yaml(self.name)}  # the ledger's account: one name for the same patients",
                f"unit: {_yaml(self.unit)}" if self.unit else self._choice_of_unit(),
                "columns:",
                *(column.as_yaml() for column in self.columns),
                "",
            ]
        )

    def _choice_of_unit(self) -> str:
        patient = next((column.name for column in self.columns if column.type == "id"), "COLUMN")
        return (
            "# Say who is protected, with one of these. `row` is safe only if nobody has two.\n"
            f"# unit: {_yaml({'patient': patient, 'max_rows': 5})}\n"
            "# unit: row"
        )


def _yaml(value: object) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key}: {_yaml(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_yaml, value)) + "]"
    text = "true" if value is True else str(value)
    is_plain = re.fullmatch(r"-?\w[\w.-]*", text) and text.lower() != "null"
    return text if is_plain else f'"{"".join(map(_escaped, text))}"'


def _escaped(character: str) -> str:
    if character in '"\\':
        return f"\\{character}"
    return character if character.isprintable() else f"\\U{ord(character):08x}"


def _printable(text: str) -> str:
    return "".join(each if each.isprintable() else " " for each in text)
