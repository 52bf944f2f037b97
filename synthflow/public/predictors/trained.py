"""The folder that `train` writes: one part to publish, and one to keep."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationError

from synthflow.errors import InputError
from synthflow.public.guarantee import Guarantee, Record
from synthflow.public.release import MANIFEST_FILE, REPORT_FILE, Provenance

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


class ModelManifest(Provenance):
    learner: str
    target: str
    classes: tuple[str, ...]
    sites: tuple[SiteSpending, ...] = ()
    sites_per_patient: int | None = None
    synthetic_input: Guarantee | None = None
    """Of the release on whose rows a student learned. `epsilon` and `delta` include its own."""
    has_public_input: bool = False
    """Whether a student learned on rows that the job calls public."""

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            return cls.model_validate_json((folder / MANIFEST_FILE).read_bytes())
        except (OSError, ValidationError):
            raise InputError(
                f"{folder / MANIFEST_FILE} is missing or damaged. Restore it."
            ) from None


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
        return ModelManifest.read(self.public)

    def is_paid_by(self, charge_id: str | None) -> bool:
        return (self.public / MANIFEST_FILE).is_file() and self.manifest.charge_id == charge_id

    @property
    def metrics(self) -> dict[str, Any]:
        """Exact figures on the holdout. They are confidential."""
        return json.loads((self.confidential / METRICS_FILE).read_bytes())
