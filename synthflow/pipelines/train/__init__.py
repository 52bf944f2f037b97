"""From real rows or images to a model that may be published, and a confidential test of it."""

from __future__ import annotations

import uuid

from synthflow.confidential.gate import Data
from synthflow.errors import InputError
from synthflow.ledger import book
from synthflow.pipelines.train.assessing import Examiner
from synthflow.pipelines.train.learning import write_model
from synthflow.pipelines.train.order import Order
from synthflow.public.folders import exists, new_folder
from synthflow.public.predictors.trained import Trained
from synthflow.public.schema import SchemaSource
from synthflow.public.studies.folder import check_place
from synthflow.public.train_job import TrainJob


def train(
    job: TrainJob,
    data: Data | None = None,
    schema: SchemaSource | None = None,
    holdout: Data | None = None,
    unattended_key: str | None = None,
) -> Trained:
    """`data`, `schema` and `holdout` replace the job's.

    `unattended_key` names a run that others can watch. Such a run always repairs invalid rows,
    and a second run under the same key returns the first one's model.
    """
    trained = Trained(job.out)
    if unattended_key and trained.is_paid_by(book.charge_ids().get(unattended_key)):
        return trained
    order = Order.of(job, data, schema, unattended_key or uuid.uuid4().hex, bool(unattended_key))
    book.ensure_affordable(order.bill)
    for part in trained.public, trained.confidential:
        if exists(part):
            raise InputError(f"{part} already exists. Name a new `out`, or remove that folder.")
    check_place(trained.confidential)
    examiner = Examiner(order, job.holdout if holdout is None else holdout)
    with new_folder(trained.public) as staged:
        predictor, manifest = write_model(order, staged)
    examiner.write(predictor, manifest, trained.confidential)
    return trained
