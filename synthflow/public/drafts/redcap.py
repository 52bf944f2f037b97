"""A REDCap data dictionary. The schema fits REDCap's raw export, which has codes and ISO dates."""

import csv
import io
import re
from collections.abc import Iterator
from typing import NamedTuple

from synthflow.public.drafts.draft import Draft, DraftColumn

_ORIGIN = "Imported from a REDCap data dictionary. It describes the export of raw data."
_FIRST_HEADING = re.compile(r'"?(?:Variable / Field Name|field_name)"?(?P<separator>[,;\t])')
_VALIDATED = re.compile("integer|number|datetime|date")
_FIXED_BOUND = re.compile(r"-?[0-9.][-0-9.: ]*")  # and not `today`, or another field


class _Field(NamedTuple):
    """The dictionary's first columns, whose order REDCap fixes."""

    name: str
    form: str
    section: str
    type: str
    label: str
    choices: str
    note: str
    validation: str
    min: str
    max: str
    identifier: str


def drafts(text: str, name: str) -> list[Draft]:
    if not (heading := _FIRST_HEADING.match(text)):
        return []
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    _, *rows = csv.reader(io.StringIO(text, newline=""), delimiter=heading["separator"])
    width = len(_Field._fields)
    record, *fields = [_Field(*map(str.strip, row[:width])) for row in rows if any(row)]
    columns = [column for field in fields for column in _columns(field)]
    return [Draft(name, _ORIGIN, [DraftColumn(record.name, "id"), *columns])]


def _columns(field: _Field) -> Iterator[DraftColumn]:
    """All may have gaps: REDCap saves a form whose required fields are empty."""
    label = re.sub("<[^<>]*>", " ", field.label)
    if field.identifier.lower() == "y":
        yield DraftColumn(field.name, None, note="it is marked as an identifier")
    elif field.type == "checkbox":
        for code, choice in _choices(field).items():
            suffix = re.sub(r"\W", "_", code.lower())
            yield DraftColumn(f"{field.name}___{suffix}", "boolean", note=f"{label}: {choice}")
    elif field.type in ("radio", "dropdown"):
        choices = _choices(field)
        meanings = ", ".join(f"{code} = {choice}" for code, choice in choices.items())
        yield DraftColumn(field.name, "category", {"values": list(choices)}, f"{label}: {meanings}")
    elif field.type in ("yesno", "truefalse"):
        yield DraftColumn(field.name, "boolean", note=label)
    elif field.type == "slider":
        bounds = {"min": field.min or "0", "max": field.max or "100"}
        yield DraftColumn(field.name, "integer", bounds, label)
    elif field.type == "calc":
        yield DraftColumn(field.name, "number", note=label)
    elif kind := _VALIDATED.match(field.validation):
        keys = {"min": _bound(field.min), "max": _bound(field.max)}
        decimals = re.search("([0-9])dp", field.validation)
        yield DraftColumn(field.name, kind[0], keys | {"decimals": decimals and decimals[1]}, label)
    elif field.type != "descriptive":
        yield DraftColumn(field.name, None, note="it holds free text or a file")


def _choices(field: _Field) -> dict[str, str]:
    pairs = (choice.partition(",") for choice in field.choices.split("|") if choice.strip())
    return {code.strip(): choice.strip() for code, _, choice in pairs}


def _bound(text: str) -> str | None:
    bound = text.replace(",", ".")
    return bound if _FIXED_BOUND.fullmatch(bound) else None
