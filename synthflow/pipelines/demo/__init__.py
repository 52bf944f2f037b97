"""The demo's files: a job, a schema, and the RAND Health Insurance Experiment's table."""

import shutil
from importlib.metadata import distribution
from pathlib import Path

from synthflow.public.folders import new_file

JOB = Path("flows/randhie.yaml")
SCHEMA = Path("schemas/randhie.yaml")
TABLE = Path("data/randhie.csv")


def lay_out(folder: Path) -> Path:
    """Copy the files that `folder` lacks into it, and return the job's path."""
    here = Path(__file__).parent
    table = distribution("statsmodels").locate_file("statsmodels/datasets/randhie/src/randhie.csv")
    for name, source in {JOB: here / JOB, SCHEMA: here / SCHEMA, TABLE: str(table)}.items():
        if not (folder / name).exists():
            with new_file(folder / name) as staged:
                shutil.copyfile(str(source), staged)
    return folder / JOB
