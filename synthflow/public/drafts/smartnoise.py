"""SmartNoise's YAML: a collection holds schemas, which hold tables of options and columns."""

from collections.abc import Mapping
from typing import Any

from synthflow.public.documents import is_true
from synthflow.public.drafts.draft import Draft, DraftColumn

_ORIGIN = "Imported from SmartNoise metadata. Confirm that no bound in it was taken from rows."
_TYPES = {
    "int": "integer",
    "float": "number",
    "string": "category",
    "boolean": "boolean",
    "datetime": "datetime",
}


def drafts(metadata: dict[str, Any]) -> list[Draft]:
    [collection] = [value for key, value in metadata.items() if key != "engine"]
    tables = [table for schema in collection.values() for table in schema.items()]
    return [_draft(name, table) for name, table in tables]


def _draft(name: str, table: dict[str, Any]) -> Draft:
    columns = [_column(key, value) for key, value in table.items() if isinstance(value, Mapping)]
    patients = [column.name for column in columns if column.type == "id"]
    if len(patients) == 1:
        unit = {"patient": patients[0], "max_rows": table.get("max_ids", 1)}
        return Draft(name, _ORIGIN, columns, unit)
    by_row = not patients and is_true(table.get("row_privacy"))
    return Draft(name, _ORIGIN, columns, "row" if by_row else None)


def _column(name: str, column: Mapping[str, Any]) -> DraftColumn:
    if is_true(column.get("private_id")):
        return DraftColumn(name, "id")
    if column["type"] not in _TYPES:
        return DraftColumn(name, None, note=f"its type is {column['type']}")
    bounds = {"min": column.get("lower"), "max": column.get("upper")}
    keys = bounds if column["type"] in ("int", "float") else {}
    nullable = is_true(column.get("nullable", "true")) or "missing_value" in column
    return DraftColumn(name, _TYPES[column["type"]], keys, nullable=nullable)
