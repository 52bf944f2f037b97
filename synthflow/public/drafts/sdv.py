"""SDV's metadata. SDV can fill it from rows, so only names, types and date formats are taken."""

from typing import Any

from synthflow.public.drafts.draft import Draft, DraftColumn

_ORIGIN = "Imported from SDV metadata, which may have guessed its types from rows: confirm each."


def drafts(metadata: dict[str, Any], name: str) -> list[Draft]:
    tables = metadata.get("tables", {name: metadata})
    return [Draft(key, _ORIGIN, _columns(table)) for key, table in tables.items()]


def _columns(table: dict[str, Any]) -> list[DraftColumn]:
    keys = [table.get("sequence_key"), table.get("primary_key"), *table.get("alternate_keys", [])]
    return [
        DraftColumn(name, "id") if name in keys else _column(name, column)
        for name, column in table["columns"].items()
    ]


def _column(name: str, column: dict[str, Any]) -> DraftColumn:
    match column["sdtype"]:
        case "id" | "boolean" as kind:
            return DraftColumn(name, kind)
        case "categorical" | "ordinal":
            return DraftColumn(name, "category")
        case "numerical":
            is_whole = "Int" in column.get("computer_representation", "")
            return DraftColumn(name, "integer" if is_whole else "number")
        case "datetime":
            pattern = column.get("datetime_format") or ""
            is_date = pattern and "%H" not in pattern and "%I" not in pattern
            unpadded = pattern.replace("%-", "%").replace("%#", "%")
            return DraftColumn(name, "date" if is_date else "datetime", {"format": unpadded})
        case other:
            return DraftColumn(name, None, note=f"its sdtype is {other}")
