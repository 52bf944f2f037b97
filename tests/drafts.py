import tempfile
from pathlib import Path

from synthflow.public.schema import Schema


def completed(draft):
    """The draft as a schema, protecting rows unless it names a unit."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "schema.yaml").write_text(draft.replace("# unit: row", "unit: row"), "utf-8")
        return Schema.load(Path(folder, "schema.yaml"))
