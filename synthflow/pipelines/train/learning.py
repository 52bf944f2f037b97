"""Paying for a model, training it, and writing all of it that may be published."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from synthflow.confidential import gate
from synthflow.confidential.federation.admission import admit_sites, admit_split
from synthflow.confidential.federation.splitting import site_names
from synthflow.confidential.learners import federated
from synthflow.confidential.oracle import Oracle
from synthflow.ledger.book import Receipt
from synthflow.pipelines.train.order import Order
from synthflow.pipelines.train.sites import site_lines
from synthflow.public.accounting import epsilon_of_share
from synthflow.public.domains import lost_column_warnings
from synthflow.public.guarantee import Guarantee
from synthflow.public.predictors.predictor import Predictor
from synthflow.public.predictors.trained import CARD_FILE, ModelManifest, SiteSpending
from synthflow.public.signal import noise_warning
from synthflow.report.training import model_card

log = logging.getLogger(__name__)


class _Outcome(NamedTuple):
    predictor: Predictor
    rows: int
    receipt: Receipt
    sites: tuple[SiteSpending, ...] = ()


def write_model(order: Order, folder: Path) -> tuple[Predictor, ModelManifest]:
    settings = order.assignment.settings
    outcome = (
        _across_sites(order, settings) if isinstance(settings, federated.Settings) else _here(order)
    )
    manifest = _manifest(order, outcome)
    outcome.predictor.write_into(folder)
    card = model_card(manifest, outcome.predictor, outcome.receipt.balance)
    (folder / CARD_FILE).write_text(card, encoding="utf-8")
    manifest.write_into(folder)
    for warning in manifest.warnings:
        log.warning(warning)
    return outcome.predictor, manifest


def _here(order: Order) -> _Outcome:
    def learn(oracle: Oracle, _guarantee: Guarantee) -> tuple[Predictor, int]:
        return order.assignment.learn(oracle), oracle.census.rows

    [(predictor, rows)], receipt = gate.admit(order.reading, order.bill, learn)
    return _Outcome(predictor, rows, receipt)


def _across_sites(order: Order, settings: federated.Settings) -> _Outcome:
    job, bill = order.job, order.bill
    at_sites = min(job.sites_per_patient or 1, len(job.sites) or 1)
    with site_lines(list(job.sites) or site_names(settings.sites), job.scheduler) as lines:
        if job.sites:
            readings = {name: replace(order.reading, data=path) for name, path in job.sites.items()}
            federation, receipt = admit_sites(lines, readings, bill, at_sites)
        else:
            skewed = settings.split == "skewed"
            federation, receipt = admit_split(lines, order.reading, bill, job.predicted, skewed)
        predictor = gate.scrubbed(lambda: order.assignment.learn(federation))
    epsilon = epsilon_of_share(receipt.charge.epsilon, job.delta, 1 / at_sites)
    weights = federation.weights
    sites = (
        SiteSpending(name=name, epsilon=epsilon, rows=census.rows, weight=weights.get(name, 0))
        for name, census in federation.censuses.items()
    )
    return _Outcome(predictor, federation.census.rows, receipt, tuple(sites))


def _manifest(order: Order, outcome: _Outcome) -> ModelManifest:
    job, assignment, charge = order.job, order.assignment, outcome.receipt.charge
    earlier = order.student_rows.guarantee if order.student_rows else None
    return ModelManifest(
        created=charge.time,
        account=order.bill.schema.name,
        charge_id=charge.id,
        epsilon=charge.epsilon + (earlier.epsilon if earlier else 0),
        delta=job.delta + (earlier.delta if earlier else 0),
        unit=order.bill.schema.unit,
        learner=assignment.name,
        settings=assignment.settings.model_dump(mode="json", exclude_unset=True),
        device=assignment.task.device,
        rows=outcome.rows,
        target=job.predicted,
        classes=outcome.predictor.design.target.classes,
        sites=outcome.sites,
        sites_per_patient=job.sites_per_patient,
        synthetic_input=earlier,
        has_public_input=order.student_rows is not None and earlier is None,
        warnings=_warnings(order, outcome),
    )


def _warnings(order: Order, outcome: _Outcome) -> tuple[str, ...]:
    job, found = order.job, outcome.predictor.schema
    noise = noise_warning(found, outcome.rows, job.epsilon[0], job.delta)
    empty = (
        f"Site '{site.name}' was left out: by a noisy count it is empty, or nearly so."
        for site in outcome.sites
        if not site.weight
    )
    return (*lost_column_warnings(order.bill.schema, found), *filter(None, [noise]), *empty)
