"""Telling which tool's description of a table a file is."""

from pathlib import Path

from synthflow.errors import InputError
from synthflow.public.documents import read_text, read_yaml
from synthflow.public.drafts import frictionless, redcap, sdv, smartnoise
from synthflow.public.drafts.draft import Draft
from synthflow.public.text import suggest

_FORMATS = "SDV metadata, SmartNoise's YAML, a Frictionless schema or a REDCap data dictionary"


def import_schema(path: Path, table: str | None) -> str:
    try:
        drafts = {draft.name: draft.as_yaml() for draft in _drafts(path) if draft.columns}
    except (AttributeError, LookupError, TypeError, ValueError):  # some part has another shape
        drafts = {}
    if not drafts:
        raise InputError(f"{path} is not {_FORMATS}, or lists no columns. Export it again.")
    if table is None and len(drafts) > 1:
        raise InputError(f"{path} has several tables. Name one with --table: {', '.join(drafts)}.")
    if table is not None and table not in drafts:
        raise InputError(f"{path} has no table '{table}'. {suggest(table, drafts)}")
    return drafts[table or next(iter(drafts))]


def _drafts(path: Path) -> list[Draft]:
    if path.suffix.lower() in (".csv", ".tsv"):
        return redcap.drafts(read_text(path), path.stem)
    content = read_yaml(path)
    if content.keys() & {"METADATA_SPEC_VERSION", "tables", "columns"}:
        return sdv.drafts(content, path.stem)
    if content.keys() & {"fields", "resources", "schema"}:
        return frictionless.drafts(content, path.stem)
    return smartnoise.drafts(content)
