"""The confidential part of a training's folder. Nothing of it flows back into the model."""

from __future__ import annotations

import json
import logging
from pathlib import Path

from synthflow.confidential.evaluation.assessing import PRIVATE, assess
from synthflow.confidential.evaluation.holdout import Holdout, check_header
from synthflow.confidential.evaluation.real import own_holdout
from synthflow.confidential.gate import Data, scrubbed
from synthflow.errors import SynthflowError
from synthflow.pipelines.train.order import Order
from synthflow.public.folders import new_folder
from synthflow.public.guarantee import Guarantee
from synthflow.public.predictors.assessment import Assessment
from synthflow.public.predictors.predictor import Predictor
from synthflow.public.predictors.trained import METRICS_FILE, ModelManifest
from synthflow.public.release import REPORT_FILE
from synthflow.public.studies.folder import MARK, MARK_FILE, write_confidential
from synthflow.report.training import assessment_report

log = logging.getLogger(__name__)

NO_HOLDOUT = "The model was not tested: the job names no `holdout`."


class Examiner:
    def __init__(self, order: Order, holdout: Data | None) -> None:
        """Under `on_invalid: stop` faults are told now, for free. Else no row may stop a run."""
        self._order, self._rows = order, None
        self._holdout = (
            own_holdout(order.reading) if holdout is None and not order.job.sites else holdout
        )
        if order.reading.on_invalid == "stop":
            self._rows = scrubbed(self._read)
            self._rows.refuse_single_class(order.job.predicted)
        else:
            scrubbed(lambda: check_header(order.reading, self._holdout, order.bill.schema))

    def write(self, predictor: Predictor, manifest: ModelManifest, folder: Path) -> None:
        """The model is paid for and stored by now, so a failure here only goes into the report."""
        try:
            assessment = scrubbed(lambda: self._assess(predictor, manifest))
        except SynthflowError as error:
            assessment = Assessment(notes=("The model could not be tested.", *error.args))
        if not assessment.accuracy and not self._order.reading.unattended:
            log.warning(" ".join(assessment.notes))
        own = assessment.accuracy.get(PRIVATE)
        figures = own.model_dump(mode="json", exclude_none=True) if own else {}
        others = assessment.model_dump(mode="json", exclude_none=True)
        metrics = {"confidential": MARK, **figures, "models": others.pop("accuracy"), **others}
        with new_folder(folder) as staged:
            staged.chmod(0o700)
            write_confidential(staged / MARK_FILE, f"{MARK}\n")
            write_confidential(staged / METRICS_FILE, json.dumps(metrics, indent=1) + "\n")
            write_confidential(staged / REPORT_FILE, assessment_report(manifest, assessment))

    def _read(self) -> Holdout:
        order = self._order
        read = Holdout.read_alone if order.job.sites else Holdout.read
        return read(order.reading, self._holdout, order.bill.schema, order.job.predicted)

    def _assess(self, predictor: Predictor, manifest: ModelManifest) -> Assessment:
        if self._holdout is None:
            return Assessment(notes=(NO_HOLDOUT,))
        rows = self._rows or self._read()
        assert rows.test is not None
        guarantee = Guarantee.model_validate(manifest, from_attributes=True)
        return assess(predictor, rows.train, rows.test, guarantee, self._order.job.attacks)
