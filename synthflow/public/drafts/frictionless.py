"""A Frictionless Table Schema: alone, or within a data resource or package."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from synthflow.public.documents import is_true
from synthflow.public.drafts.draft import Draft, DraftColumn

_ORIGIN = "Imported from a Table Schema. Confirm that no bound or label in it was taken from rows."
_RANGE_TYPES = ("integer", "number", "date", "datetime")


def drafts(descriptor: dict[str, Any], name: str) -> list[Draft]:
    resources = descriptor.get("resources", [descriptor])
    schemas = {each.get("name", name): each.get("schema", each) for each in resources}
    return [
        Draft(key, _ORIGIN, _columns(schema))
        for key, schema in schemas.items()
        if isinstance(schema, Mapping) and "fields" in schema
    ]


def _columns(schema: Mapping[str, Any]) -> list[DraftColumn]:
    keys = [schema.get("primaryKey"), *(key["fields"] for key in schema.get("foreignKeys", []))]
    columns = []
    for field in schema["fields"]:
        is_key = field["name"] in keys or [field["name"]] in keys
        column = DraftColumn(field["name"], "id") if is_key else _column(field)
        gaps = _values(field.get("missingValues", schema.get("missingValues", [])))
        columns.append(
            replace(
                column,
                keys={**column.keys, "missing": [code for code in gaps if code]},
                note=column.note or field.get("title") or field.get("description") or "",
                nullable=not is_true(field.get("constraints", {}).get("required")),
            )
        )
    return columns


def _column(field: dict[str, Any]) -> DraftColumn:
    name, limits = field["name"], field.get("constraints", {})
    kind = field.get("type", "string").replace("year", "integer")
    spelling = field.get("format", "default")
    if labels := _values(limits.get("enum") or field.get("categories", [])):
        return DraftColumn(name, "category", {"values": labels})
    if kind in _RANGE_TYPES:
        pattern = spelling.removeprefix("fmt:") if "%" in spelling else None
        keys = {"min": limits.get("minimum"), "max": limits.get("maximum"), "format": pattern}
        return DraftColumn(name, kind, keys)
    if kind == "boolean" and "trueValues" in field and "falseValues" in field:
        return DraftColumn(name, "category", {"values": field["falseValues"] + field["trueValues"]})
    if kind == "boolean":
        return DraftColumn(name, kind)
    if kind in ("string", "any") and spelling == "default":
        return DraftColumn(name, "id" if is_true(limits.get("unique")) else "category")
    held = spelling if kind == "string" else field["type"]
    return DraftColumn(name, None, note=f"it holds {held} values")


def _values(entries: list[Any]) -> list[str]:
    """An entry is a value, or a value with its label."""
    return [entry["value"] if isinstance(entry, Mapping) else entry for entry in entries]
