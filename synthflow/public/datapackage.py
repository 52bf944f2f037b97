"""A Frictionless Data Package, so that other tools know the synthetic table's types."""

import json
from pathlib import Path
from typing import Any

from synthflow.public.release import CSV_FILE, Manifest
from synthflow.public.schema import (
    CategoryColumn,
    Column,
    DateColumn,
    IdColumn,
    NumericColumn,
    Schema,
)
from synthflow.public.tables import as_in_csv


def write_datapackage(folder: Path, schema: Schema, manifest: Manifest) -> None:
    fields = [_field(name, column) for name, column in schema.columns.items()]
    table = {"name": "synthetic", "path": CSV_FILE, "profile": "tabular-data-resource"}
    package = {
        "profile": "tabular-data-package",
        "name": f"synthetic-{manifest.id.lower()}",
        "title": f"Synthetic {schema.name}",
        "description": f"Differentially private, at ε = {manifest.epsilon:g} and "
        f"δ = {manifest.delta:g}. No row is a real person's.",
        "created": manifest.created.isoformat(),
        "resources": [table | {"format": "csv", "encoding": "utf-8", "schema": {"fields": fields}}],
    }
    (folder / "datapackage.json").write_text(json.dumps(package, indent=2) + "\n")


def _field(name: str, column: Column) -> dict[str, Any]:
    limits: dict[str, Any] = {"required": isinstance(column, IdColumn) or not column.nullable}
    if isinstance(column, DateColumn):
        limits |= {"minimum": column.show(column.min), "maximum": column.show(column.max)}
    elif isinstance(column, NumericColumn):
        number = int if column.type == "integer" else float
        limits |= {"minimum": number(column.min), "maximum": number(column.max)}
    if isinstance(column, CategoryColumn):
        limits["enum"] = as_in_csv(column.labels)
    kind = "string" if isinstance(column, IdColumn | CategoryColumn) else column.type
    spelling = {"format": "%Y-%m-%d %H:%M:%S"} if kind == "datetime" else {}
    return {"name": as_in_csv([name])[0], "type": kind, **spelling, "constraints": limits}
