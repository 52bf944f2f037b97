"""A private model, shown real rows whose labels are listed exactly."""

import numpy as np

from synthflow.confidential.data.images import records_of
from synthflow.confidential.data.table import Table
from synthflow.confidential.evaluation.accuracy import Guesses
from synthflow.confidential.evaluation.seen import as_stated
from synthflow.public.arrays import Floats
from synthflow.public.predictors.encoders import Records
from synthflow.public.predictors.predictor import Predictor
from synthflow.public.schema import LabelColumn, ValueColumn


def records_for(predictor: Predictor, seen: Table) -> Records:
    """Under the labels and bounds that the model found with noise."""
    return records_of(as_stated(seen, predictor.stated).within(predictor.schema))


def guesses_of(predictor: Predictor, inputs: Floats, column: ValueColumn) -> Guesses:
    """In the codes of `column`, which is the real rows' target."""
    target, estimates = predictor.design.target, predictor.estimates(inputs)
    if not isinstance(column, LabelColumn):
        return Guesses(estimates)
    unlisted = len(column.labels)
    codes = np.array([(*column.labels, name).index(name) for name in target.classes])
    return Guesses(estimates @ np.eye(unlisted + 1)[codes], codes[target.named(estimates)])
