"""The release format: a folder whose every file may be published."""

import hashlib
import json
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field, ValidationError

from synthflow.errors import InputError
from synthflow.public.folders import staging
from synthflow.public.guarantee import Record
from synthflow.public.models.model import Model, load
from synthflow.public.night import Night
from synthflow.public.notebook import summary_html
from synthflow.public.schema import PatientUnit
from synthflow.public.selection import Standing
from synthflow.public.tables import to_pandas
from synthflow.public.verdict import FIGURES_FILE, Use, Verdict

if TYPE_CHECKING:
    import pandas as pd

MANIFEST_FILE = "manifest.json"
REPORT_FILE = "report.html"
CSV_FILE = "synthetic.csv"
PARQUET_FILE = "synthetic.parquet"
LATEST_LINK = "latest"

State = Literal["published", "held", "withdrawn"]
SHELVES: dict[State, str] = {"published": ".", "held": ".held", "withdrawn": ".withdrawn"}
"""Where in the output folder a release lies. That is all its state, so a rename changes it."""


class Provenance(Record):
    """What the manifest of any folder that may be published says."""

    format: Literal[1] = 1
    created: datetime
    account: str
    charge_id: str
    epsilon: float
    """Of the whole folder, its report included."""
    delta: float
    unit: Literal["row"] | PatientUnit
    settings: dict[str, Any]
    device: str
    rows: int
    """A noisy count."""
    warnings: tuple[str, ...]
    files: dict[str, str] = Field(default_factory=dict)
    """The SHA-256 of every other file, by its path in the folder."""

    def write_into(self, folder: Path) -> None:
        """Write the manifest, with the hashes of all that the folder holds by now."""
        content = self.model_copy(update={"files": hashes_of(folder)}).model_dump(mode="json")
        (folder / MANIFEST_FILE).write_text(json.dumps(content, indent=2) + "\n")


class Manifest(Provenance):
    id: str
    synthesizer: str
    candidates: tuple[Standing, ...] = ()
    """Where the release chose among several."""
    tiers: tuple[str, ...] = ()
    """Where it has several ε: the folders that hold them, each laid out as a release. `epsilon`
    is then their total, and `synthesizer` to `rows` describe the last."""
    night: Night | None = None
    """Where it is one night of a horizon. `epsilon` then covers all of its nights together."""


@dataclass(frozen=True)
class Release:
    """A release on the disk."""

    folder: Path
    manifest: Manifest

    @classmethod
    def open(cls, folder: Path | str) -> "Release":
        path = Path(folder) / MANIFEST_FILE
        try:
            return cls(path.parent, Manifest.model_validate_json(path.read_bytes()))
        except (OSError, ValidationError):
            raise InputError(
                f"{path} is missing, damaged, or from a newer synthflow. Restore it, or move "
                "its folder away."
            ) from None

    def __repr__(self) -> str:
        size = f"ε = {self.manifest.epsilon:g}, {self.manifest.rows:,} rows"
        return f"<release of {self.manifest.account}, {size}, in {self.folder}>"

    def _repr_html_(self) -> str:
        made = self.manifest
        unit = "row" if made.unit == "row" else "patient"
        lines = [
            f"{made.rows:,} rows by {made.synthesizer}. Each {unit} is protected at "
            f"ε = {made.epsilon:g}, δ = {made.delta:g}. The full report is {self.report}.",
            *made.warnings,
        ]
        rows = [(use.title, use.grade, use.reason) for use in self.uses]
        return summary_html(f"Synthetic {made.account}", lines, rows)

    @cached_property
    def verdict(self) -> Verdict | None:
        """None if its file is gone or damaged, which must not stop later releases."""
        try:
            return Verdict.model_validate_json((self.folder / FIGURES_FILE).read_bytes())
        except (OSError, ValidationError):
            return None

    @property
    def uses(self) -> tuple[Use, ...]:
        """What the table is good for, and what it is not."""
        return self.verdict.uses if self.verdict else ()

    @property
    def state(self) -> State:
        shelf = self.folder.parent.name
        return next((state for state, name in SHELVES.items() if name == shelf), "published")

    @property
    def out(self) -> Path:
        """The job's output folder."""
        return self.folder.parent if self.state == "published" else self.folder.parent.parent

    @property
    def report(self) -> Path:
        return self.folder / REPORT_FILE

    @property
    def tiers(self) -> list["Release"]:
        """One release for each ε, the most private first. With one ε, the release itself."""
        return [Release.open(self.folder / name) for name in self.manifest.tiers] or [self]

    @property
    def table(self) -> "pd.DataFrame":
        import pyarrow.parquet

        return to_pandas(pyarrow.parquet.read_table(self._only_tier() / PARQUET_FILE))

    @property
    def model(self) -> Model:
        return load(self._only_tier())

    def _only_tier(self) -> Path:
        if self.manifest.tiers:
            raise InputError(f"{self.folder} has a tier for each ε. Choose one from `tiers`.")
        return self.folder


def releases_in(out: Path) -> list[Release]:
    """The published releases of an output folder, newest first."""
    folders = [path.parent for path in out.glob(f"[0-9]*Z-*/{MANIFEST_FILE}")]
    return sorted(map(Release.open, folders), key=lambda each: each.manifest.created, reverse=True)


def every_release_in(out: Path) -> list[Release]:
    """Held and withdrawn ones too."""
    return [release for name in SHELVES.values() for release in releases_in(out / name)]


def point_latest_to(release: Release) -> None:
    with staging(release.folder.parent) as stage:
        (stage / LATEST_LINK).symlink_to(release.folder.name, target_is_directory=True)
        (stage / LATEST_LINK).replace(release.folder.parent / LATEST_LINK)


def hashes_of(folder: Path) -> dict[str, str]:
    """The SHA-256 of each file of a release but its manifest."""
    paths = sorted(set(folder.rglob("*")) - {folder / MANIFEST_FILE})
    return {path.relative_to(folder).as_posix(): _sha256(path) for path in paths if path.is_file()}


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
