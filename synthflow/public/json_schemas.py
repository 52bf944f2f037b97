"""JSON Schemas of schema and job files, for editors. `make schemas` writes them."""

import json
import sys
from pathlib import Path
from typing import Any

from synthflow.public.job import Job
from synthflow.public.schema import Schema
from synthflow.public.train_job import TrainJob


def json_schemas() -> dict[str, dict[str, Any]]:
    job, training = Job.model_json_schema(), TrainJob.model_json_schema()
    job["required"].remove("name")  # the file's name stands in for it
    for keys in job["properties"], training["properties"]:
        for key in keys.keys() & {"epsilon", "synthesizers", "sizes", "learner"}:
            listed = keys[key]  # one value stands for a list of one
            keys[key] = {
                "description": listed.pop("description"),
                "anyOf": [listed["items"], listed],
            }
    schema = Schema.model_json_schema()
    return {"job.schema.json": job, "train.schema.json": training, "schema.schema.json": schema}


if __name__ == "__main__":
    for name, content in json_schemas().items():
        text = json.dumps(content, indent=2, ensure_ascii=False)
        Path(sys.argv[1], name).write_text(text + "\n", encoding="utf-8")
