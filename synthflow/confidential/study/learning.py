"""Learners in a study, and the model without privacy that they are set beside."""

from typing import TYPE_CHECKING, Literal

import numpy as np

from synthflow.confidential import gate
from synthflow.confidential.data.images import ImageTable
from synthflow.confidential.evaluation.accuracy import Guesses
from synthflow.confidential.evaluation.references import fitted
from synthflow.confidential.evaluation.seen import as_stated
from synthflow.confidential.evaluation.yardstick import Yardstick
from synthflow.confidential.study.trial import Trial
from synthflow.confidential.uncharged import uncharged_budget
from synthflow.public.images import ImageFormat
from synthflow.public.spec import Spec
from synthflow.public.studies.runs import Scores

if TYPE_CHECKING:
    from synthflow.confidential.evaluation.real import Split
    from synthflow.confidential.learners.task import Task


class NonPrivateSettings(Spec):
    model: Literal["linear", "trees"] = "linear"
    """Boosted `trees` are the stronger on most tables."""


def task_of(split: "Split", device: str = "cpu") -> "Task":
    from synthflow.confidential.learners.task import Task

    assert split.target, "the grid holds a learner only where the job has a target"
    shape = split.train.pixels.shape if isinstance(split.train, ImageTable) else None
    images = ImageFormat(size=shape[2], colour=shape[1] == 3) if shape else None
    return Task(split.stated, split.target, device, images)


def learn(name: str, trial: Trial) -> Guesses:
    from synthflow.confidential.evaluation.examining import guesses_of, records_for
    from synthflow.confidential.federation.links import in_this_process, joined
    from synthflow.confidential.federation.splitting import site_names, split_among
    from synthflow.confidential.learners import federated
    from synthflow.confidential.learners.registry import Assignment

    split, settings = trial.split, trial.settings
    assignment = Assignment.checked(name, settings, task_of(split, trial.device))
    target = assignment.task.target
    if isinstance(settings, federated.Settings):
        table = gate.bounded(as_stated(split.train, split.stated))
        budget = uncharged_budget(split.stated, trial.epsilon, trial.delta)
        with joined(dict.fromkeys(site_names(settings.sites), in_this_process)) as lines:
            skewed = settings.split == "skewed"
            predictor = assignment.learn(split_among(lines, table, budget, target, skewed))
    else:
        predictor = assignment.learn(trial.oracle_as_in_a_release())
    assert split.test is not None
    test = split.test.where(~np.isnan(split.test.columns[target]))
    inputs = predictor.design.inputs(records_for(predictor, test))
    return guesses_of(predictor, inputs, trial.schema.modelled[target])


def learn_without_privacy(trial: Trial) -> Guesses:
    """On a table's columns, or on the scattering transform of images."""
    train, test, prediction = trial.split.train, trial.split.test, trial.yardstick.prediction
    assert prediction, "a job with a target has one"
    if not (isinstance(train, ImageTable) and isinstance(test, ImageTable)):
        return prediction.guesses(trial.settings.model, train.columns)
    from synthflow.public.predictors.encoders import Scattering

    x, asked = (Scattering().vectors(each.pixels, "cpu") for each in (train, test))
    centre, column = x.mean(axis=0), trial.schema.modelled[prediction.target]
    model = fitted(trial.settings.model, x - centre, train.columns[prediction.target], column)
    return model(asked - centre)


def score(yardstick: Yardstick, guesses: Guesses) -> Scores:
    assert yardstick.prediction, "a job with a target has one"
    return Scores.model_validate(yardstick.prediction.figures(guesses))
