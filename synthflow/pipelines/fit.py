"""From a real table to a model, with the whole ε spent on the model."""

import logging
import uuid
from functools import partial
from pathlib import Path

from synthflow.confidential.gate import Data, Reading
from synthflow.confidential.oracle import Oracle
from synthflow.confidential.synthesizers.candidates import Candidate, candidates
from synthflow.errors import InputError
from synthflow.ledger import book
from synthflow.ledger.book import Bill
from synthflow.pipelines.admission import admit
from synthflow.public.folders import new_folder
from synthflow.public.guarantee import Guarantee
from synthflow.public.job import Recipe
from synthflow.public.models.model import Model
from synthflow.public.schema import Schema
from synthflow.public.signal import noise_warning

log = logging.getLogger(__name__)


def fit(data: Data, schema: Schema, recipe: Recipe, out: Path | None = None) -> Model:
    candidate, *others = candidates(recipe, schema)
    if others or len(recipe.epsilon) > 1:
        raise InputError("fit takes one ε and one value for each setting. A release takes lists.")
    bill = Bill(schema, recipe.epsilon, recipe.delta, f"fit {candidate.name}", uuid.uuid4().hex)

    def run() -> Model:
        work = partial(fitted_model, candidate)
        [model], _ = admit(Reading(data, recipe.on_invalid), recipe.scheduler, bill, work)
        noise = noise_warning(model.schema, model.rows, recipe.epsilon[0], recipe.delta)
        for warning in filter(None, [*model.warnings, noise]):
            log.warning(warning)
        return model

    if out is None:
        return run()
    book.ensure_affordable(bill)
    with new_folder(out) as staged:
        model = run()
        model.write_into(staged)
    return model


def fitted_model(candidate: Candidate, oracle: Oracle, guarantee: Guarantee) -> Model:
    return Model(
        schema=oracle.schema,
        rows=oracle.census.rows,
        synthesizer=candidate.name,
        settings=candidate.chosen_settings,
        device=candidate.device,
        guarantee=guarantee,
        sampler=candidate.fit(oracle),
        warnings=oracle.warnings,
    )
