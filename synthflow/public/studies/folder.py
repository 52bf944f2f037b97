"""The study folder: confidential throughout, and never in one place with a release."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa
from pydantic import ValidationError
from pydantic_core import to_json

from synthflow.errors import InputError
from synthflow.public.folders import new_file
from synthflow.public.notebook import summary_html
from synthflow.public.predictors.trained import CARD_FILE
from synthflow.public.release import CSV_FILE, MANIFEST_FILE, REPORT_FILE, SHELVES
from synthflow.public.studies.results import QUERY_COLUMNS, RESULT_COLUMNS, Results, Row
from synthflow.public.studies.runs import Run
from synthflow.public.tables import write_table
from synthflow.public.verdict import FIGURES_FILE

if TYPE_CHECKING:
    import pandas as pd

MARK = "CONFIDENTIAL: computed from real rows without noise. Do not publish."
MARK_FILE = "CONFIDENTIAL-STUDY.txt"
RESULTS_FILE = "results.csv"
SUMMARY_FILE = "summary.csv"
QUERIES_FILE = "queries.csv"
CELLS_FOLDER = "cells"


def holds_study(folder: Path) -> bool:
    """Whether a study or an evaluation lies in the folder, or up to three levels below it."""
    return any(any(folder.glob("*/" * depth + MARK_FILE)) for depth in range(4))


def releases_around(folder: Path) -> Path | None:
    """The release, or folder of releases, that this folder is or lies in."""
    folder = folder.resolve()
    return next(filter(_holds_release, (folder, *folder.parents)), None)


def check_place(folder: Path) -> None:
    """Refuse a folder where a study could be published by mistake, or would replace other work."""
    if place := releases_around(folder):
        raise InputError(
            f"{place} holds releases, which may be published, and a study must not be. "
            f"Choose another folder, as in `--out {place}-study`."
        )
    names = (REPORT_FILE, FIGURES_FILE, RESULTS_FILE, SUMMARY_FILE, QUERIES_FILE)
    taken = [name for name in names if any(folder.glob(name))]
    if taken and not (folder / MARK_FILE).exists():
        raise InputError(f"{folder / taken[0]} is not a study's. Choose another folder.")


@dataclass(frozen=True, repr=False)
class Report:
    page: str
    title: str
    findings: dict[str, str]
    """A few lines that sum it up, each under a heading."""
    figures: Mapping[str, object]
    """Those of the page that the results do not hold."""


@dataclass(frozen=True)
class Study:
    """A study or an evaluation on the disk."""

    folder: Path

    @classmethod
    def claim(cls, folder: Path) -> "Study":
        """Mark the folder as a study's, before any figure is put there."""
        check_place(folder)
        write_confidential(folder / MARK_FILE, f"{MARK}\n")
        return cls(folder)

    def __repr__(self) -> str:
        return f"<confidential study in {self.folder}>"

    def _repr_html_(self) -> str:
        figures = json.loads((self.folder / FIGURES_FILE).read_bytes())
        lines = [MARK, f"The full report is {self.report}."]
        return summary_html(figures["title"], lines, figures["findings"].items())

    @property
    def report(self) -> Path:
        return self.folder / REPORT_FILE

    @property
    def results(self) -> "pd.DataFrame":
        """A row for each run."""
        return self._read(RESULTS_FILE).fillna({"error": ""})

    @property
    def summary(self) -> "pd.DataFrame":
        """A row for each synthesizer, ε and size, over the selected runs."""
        return self._read(SUMMARY_FILE)

    @property
    def queries(self) -> "pd.DataFrame":
        """The RMSPE of each query on each column."""
        return self._read(QUERIES_FILE)

    def stored_run(self, fingerprint: str) -> Run | None:
        try:
            return Run.model_validate_json(self._cell_file(fingerprint).read_bytes())
        except (OSError, ValidationError):
            return None

    def store_run(self, fingerprint: str, run: Run) -> None:
        marked = {"confidential": MARK} | run.model_dump(mode="json")
        with suppress(OSError):  # writing will say what is wrong
            (self.folder / CELLS_FOLDER).mkdir(mode=0o700)  # its files' names are hashes of rows
        write_confidential(self._cell_file(fingerprint), json.dumps(marked))

    def write(self, results: Results, report: Report) -> None:
        _write_csv(self.folder / RESULTS_FILE, RESULT_COLUMNS, results.runs)
        _write_csv(self.folder / SUMMARY_FILE, list(results.summary[0]), results.summary)
        _write_csv(self.folder / QUERIES_FILE, QUERY_COLUMNS, results.queries)
        heading = {"confidential": MARK, "title": report.title, "findings": report.findings}
        figures = {**heading, **report.figures, **vars(results)}
        write_confidential(
            self.folder / FIGURES_FILE, to_json(figures, inf_nan_mode="null").decode() + "\n"
        )
        write_confidential(self.report, report.page)

    def _cell_file(self, fingerprint: str) -> Path:
        return self.folder / CELLS_FOLDER / f"{fingerprint}.json"

    def _read(self, name: str) -> "pd.DataFrame":
        import pandas as pd

        text = dict.fromkeys(["synthesizer", "column", "error"], str)
        return pd.read_csv(self.folder / name, dtype=text, keep_default_na=False, na_values=[""])


def _holds_release(folder: Path) -> bool:
    """Whether it is a release, a folder of them, or a trained model. A damaged one counts too."""
    is_one = any(folder.glob(MANIFEST_FILE)) and any(folder.glob(CSV_FILE))
    is_one |= any(folder.glob(CARD_FILE))
    shelves = [folder / name for name in SHELVES.values()]
    return is_one or any(any(each.glob(f"[0-9]*Z-*/{MANIFEST_FILE}")) for each in shelves)


def write_confidential(path: Path, text: str) -> None:
    with new_file(path, mode=0o600) as staged:
        staged.write_text(text, encoding="utf-8")


def _write_csv(path: Path, columns: Sequence[str], rows: Sequence[Row]) -> None:
    cells = {name: [row[name] for row in rows] for name in columns}
    with new_file(path, mode=0o600) as staged:
        write_table([pa.table(cells | {"confidential": [MARK] * len(rows)})], staged)
