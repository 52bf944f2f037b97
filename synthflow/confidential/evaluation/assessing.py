"""Testing a trained model on real rows, beside ordinary models, and attacking them all."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from synthflow.confidential.data.table import Table
from synthflow.confidential.evaluation.accuracy import Guesses, accuracy_of
from synthflow.confidential.evaluation.attacks import one_row_each
from synthflow.confidential.evaluation.examining import guesses_of, records_for
from synthflow.confidential.evaluation.inversion import invert, picture
from synthflow.confidential.evaluation.membership import fit_of, membership
from synthflow.confidential.evaluation.real import shuffled_places
from synthflow.confidential.evaluation.references import fitted
from synthflow.confidential.evaluation.seen import as_stated
from synthflow.public.accounting import largest_rho
from synthflow.public.arrays import Floats, Ints
from synthflow.public.guarantee import Guarantee
from synthflow.public.predictors.assessment import Accuracy, Assessment, Membership
from synthflow.public.predictors.predictor import Predictor
from synthflow.public.schema import LabelColumn, ValueColumn

MOST_ROWS = 40_000
"""That the ordinary models learn from."""
MOST_PERSONS = 5000
FEWEST_PERSONS = 10
IMAGES_INVERTED = 4
ROWS_INVERTED = 8

PRIVATE = "this model"
CONTROL = "control, which saw none of them"

Model = Callable[[Floats], Guesses]


@dataclass(frozen=True, repr=False)
class _Rows:
    table: Table
    inputs: Floats
    truth: Floats

    @classmethod
    def shown_to(cls, predictor: Predictor, table: Table) -> "_Rows":
        inputs = predictor.design.inputs(records_for(predictor, table))
        return cls(table, inputs, table.columns[predictor.design.target.name])


def assess(
    predictor: Predictor, train: Table | None, test: Table, guarantee: Guarantee, attacks: bool
) -> Assessment:
    """Neither table has a gap in the target. There is no `train` where sites keep their rows."""
    column = test.schema.modelled[predictor.design.target.name]
    held_out = _Rows.shown_to(predictor, test)
    models: dict[str, Model] = {PRIVATE: partial(guesses_of, predictor, column=column)}
    found, notes = {}, []
    if train is None:
        notes.append("The sites keep their rows, so no other model was trained on them.")
    else:
        some = train.where(shuffled_places(train.patients) < MOST_ROWS)
        rows = _Rows.shown_to(predictor, some)
        models["linear, no privacy"] = fitted("linear", rows.inputs, rows.truth, column)
        models["forest, no privacy"] = fitted("forest", rows.inputs, rows.truth, column)
        found = _attack_membership(models, rows, held_out, column, guarantee) if attacks else {}
    if attacks and not found:
        notes.append("Membership inference was not run: it needs more patients at hand.")
    accuracy = _accuracies(models, held_out, column)
    assessment = Assessment(accuracy=accuracy, membership=found, notes=tuple(notes))
    return _with_inversion(assessment, predictor, test, guarantee) if attacks else assessment


def _accuracies(models: dict[str, Model], rows: _Rows, column: ValueColumn) -> dict[str, Accuracy]:
    labels = column.labels if isinstance(column, LabelColumn) else ()
    guesses = {name: model(rows.inputs) for name, model in models.items()}
    if labels:
        commonest = np.full(len(rows.truth), np.bincount(rows.truth.astype(int)).argmax())
        guesses["always the commonest class"] = Guesses(np.eye(len(labels))[commonest], commonest)
    return {name: accuracy_of(each, rows.truth, labels) for name, each in guesses.items()}


def _attack_membership(
    models: dict[str, Model], train: _Rows, test: _Rows, column: ValueColumn, guarantee: Guarantee
) -> dict[str, Membership]:
    """A row stands for each patient. Other patients train the attacker's model, and a control."""
    rng = np.random.default_rng(0)
    ours, theirs = one_row_each(train.table, rng), one_row_each(test.table, rng)
    each_side = min(len(ours) // 3, len(theirs), MOST_PERSONS)
    if each_side < FEWEST_PERSONS:
        return {}
    members, outsiders = ours[:each_side], theirs[:each_side]
    inputs = np.concatenate([train.inputs[members], test.inputs[outsiders]])
    truth = np.append(train.truth[members], test.truth[outsiders])

    def trained_on(others: Ints) -> Model:
        rows = np.isin(train.table.patients, train.table.patients[others])
        return fitted("linear", train.inputs[rows], train.truth[rows], column)

    attackers, control = map(trained_on, np.array_split(ours[each_side:], 2))
    ease, is_member = fit_of(attackers(inputs), truth), np.arange(len(truth)) < each_side
    bounds = guarantee.epsilon, guarantee.delta
    return {
        name: membership(fit_of(model(inputs), truth) - ease, is_member, *bounds)
        for name, model in (models | {CONTROL: control}).items()
    }


def _with_inversion(
    assessment: Assessment, predictor: Predictor, test: Table, guarantee: Guarantee
) -> Assessment:
    count = IMAGES_INVERTED if predictor.images else ROWS_INVERTED
    victims = test.where(shuffled_places(np.arange(len(test))) < count)
    records = records_for(predictor, victims)
    own_terms = as_stated(victims, predictor.stated).within(predictor.schema)
    truth = own_terms.columns[predictor.design.target.name]
    inversion = invert(predictor, records, truth, largest_rho(guarantee.epsilon, guarantee.delta))
    originals = () if isinstance(records, dict) else tuple(map(picture, records))
    return assessment.model_copy(update={"inversion": inversion, "originals": originals})
