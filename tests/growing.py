"""The made-up clinic as a table that grows, with a job that releases it night after night."""

from dataclasses import dataclass, field
from datetime import date, timedelta
from pathlib import Path

from synthflow.pipelines.release.continual import release_night
from synthflow.public.job import Job
from synthflow.public.schema import Schema
from tests import tables

FIRST_NIGHT = date(2030, 1, 1)
KEYS = {"repeat": "continual", "horizon": 4, "row_id": "visit"}


def schema(max_rows=3, only=None):
    content = tables.schema(max_rows, only)
    return content | {"columns": content["columns"] | {"visit": {"type": "id"}}}


def frame(rows=3000, rows_each=1):
    return tables.frame(rows, rows_each).assign(visit=[f"V{row}" for row in range(rows)])


@dataclass
class Clinic:
    folder: Path
    schema: dict = field(default_factory=lambda: schema(only=["patient", "age", "ward"]))

    @property
    def out(self):
        return self.folder / "out"

    def job(self, **keys):
        files = {"data": self.folder / "rows.csv", "schema": self.folder, "out": self.out}
        small = {"epsilon": 1000, "synthesizers": {"mosaic": {"components": 4}}}
        return Job.parse({"name": "visits"} | files | small | KEYS | keys)

    def night(self, number, rows=None, key=None, **keys):
        """Release on this night of the horizon, with the table as `rows` if they are given."""
        if rows is not None:
            rows.to_csv(self.folder / "rows.csv", index=False)
        due = FIRST_NIGHT + timedelta(days=number - 1)
        return release_night(self.job(**keys), Schema.load(self.schema), due, key)
