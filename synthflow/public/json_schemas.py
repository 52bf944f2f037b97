"""JSON Schemas of schema and job files, for editors. `make schemas` writes them."""

import json
import sys
from pathlib import Path
from typing import Any

from synthflow.public.job import Job
from synthflow.public.schema import Schema


def json_schemas() -> dict[str, dict[str, Any]]:
    job = Job.model_json_schema()
    job["required"].remove("name")  # the file's name stands in for it
    for key in ("epsilon", "synthesizers", "sizes"):  # one value stands for a list of one
        listed = job["properties"][key]
        job["properties"][key] = {
            "description": listed.pop("description"),
            "anyOf": [listed["items"], listed],
        }
    return {"job.schema.json": job, "schema.schema.json": Schema.model_json_schema()}


if __name__ == "__main__":
    for name, content in json_schemas().items():
        text = json.dumps(content, indent=2, ensure_ascii=False)
        Path(sys.argv[1], name).write_text(text + "\n", encoding="utf-8")
