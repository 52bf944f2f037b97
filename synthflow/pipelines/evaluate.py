"""Scoring synthetic tables, whoever made them. Exact, confidential, and never charged."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from pathlib import Path

from synthflow.confidential.evaluation.foreign import score_foreign
from synthflow.confidential.gate import Data, Reading
from synthflow.errors import InputError
from synthflow.public.job import check_target
from synthflow.public.schema import Schema
from synthflow.public.studies.folder import Study, check_place
from synthflow.public.studies.results import tabulate
from synthflow.report.studies import evaluation_report

log = logging.getLogger(__name__)


def evaluate(
    real: Reading,
    synthetic: Sequence[Data],
    holdout: Data | None,
    schema: Schema,
    target: str | None,
    out: Path,
) -> Study:
    """Several synthetic tables count as repeated runs of one method."""
    if not synthetic:
        raise InputError("Give at least one synthetic table.")
    check_target(target, schema)
    check_place(out)
    runs, warnings = score_foreign(real, synthetic, holdout, schema, target)
    results = tabulate(runs)
    folder = Study.claim(out)
    folder.write(results, evaluation_report(schema, target, results, warnings))
    for warning in warnings:
        log.warning(warning)
    return folder
