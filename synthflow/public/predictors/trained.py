"""The folder that `train` writes: one part to publish, and one to keep."""

import json
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from synthflow.public.guarantee import Guarantee, Record
from synthflow.public.release import MANIFEST_FILE, REPORT_FILE, hashes_of
from synthflow.public.schema import PatientUnit

PUBLIC_FOLDER = "public"
CONFIDENTIAL_FOLDER = "confidential"
CARD_FILE = "model-card.html"
METRICS_FILE = "metrics.json"


class SiteSpending(Record):
    name: str
    epsilon: float
    """Of all that left the site."""
    rows: int
    """A noisy count."""
    weight: float
    """Its share in the average of the sites' models; 0 if it had too few rows to take part."""


class ModelManifest(Record):
    format: Literal[1] = 1
    created: datetime
    account: str
    charge_id: str
    epsilon: float
    """Of the whole public folder, with that of `synthetic_input`."""
    delta: float
    unit: Literal["row"] | PatientUnit
    learner: str
    settings: dict[str, Any]
    device: str
    rows: int
    """A noisy count."""
    target: str
    classes: tuple[str, ...]
    sites: tuple[SiteSpending, ...] = ()
    sites_per_patient: int | None = None
    synthetic_input: Guarantee | None = None
    """Of the release on whose rows a student learned."""
    has_public_input: bool = False
    """Whether a student learned on rows that the job calls public."""
    warnings: tuple[str, ...] = ()
    files: dict[str, str] = Field(default_factory=dict)
    """The SHA-256 of every other file."""

    def write_into(self, folder: Path) -> None:
        hashed = self.model_copy(update={"files": hashes_of(folder)})
        (folder / MANIFEST_FILE).write_text(hashed.model_dump_json(indent=2) + "\n", "utf-8")


@dataclass(frozen=True)
class Trained:
    """A trained model on the disk."""

    folder: Path

    @property
    def public(self) -> Path:
        return self.folder / PUBLIC_FOLDER

    @property
    def confidential(self) -> Path:
        return self.folder / CONFIDENTIAL_FOLDER

    @property
    def card(self) -> Path:
        return self.public / CARD_FILE

    @property
    def report(self) -> Path:
        return self.confidential / REPORT_FILE

    @property
    def manifest(self) -> ModelManifest:
        return ModelManifest.model_validate_json((self.public / MANIFEST_FILE).read_bytes())

    def is_paid_by(self, charge_id: str | None) -> bool:
        return (self.public / MANIFEST_FILE).is_file() and self.manifest.charge_id == charge_id

    @property
    def metrics(self) -> dict[str, Any]:
        """Exact figures on the holdout. They are confidential."""
        return json.loads((self.confidential / METRICS_FILE).read_bytes())
