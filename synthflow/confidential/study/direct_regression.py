"""The baseline that needs no synthetic table: a linear model, trained directly with DP-SGD."""

from collections.abc import Callable

from pydantic import Field

from synthflow.confidential.evaluation.yardstick import Yardstick
from synthflow.confidential.study.trial import Trial
from synthflow.confidential.synthesizers.columns import measure_columns
from synthflow.confidential.training.plan import Plan
from synthflow.public.arrays import Columns, Floats
from synthflow.public.spec import Spec
from synthflow.public.studies.runs import Scores

SCALING_SHARE = 0.15
"""Of the budget, for the means and deviations by which the columns are standardised."""

Predict = Callable[[Columns], Floats]


class Settings(Spec):
    epochs: int = Field(40, ge=1, le=10_000)
    """How often each patient is seen, on average."""
    batch_size: int = Field(1024, ge=1)
    """Patients in a step, on average."""
    learning_rate: float = Field(0.05, gt=0, le=10)
    """Adam's first step size. It falls evenly to 0."""
    clip: float = Field(2.0, gt=0)
    """The length to which a patient's gradient is cut."""


def train(trial: Trial) -> Predict:
    import torch

    from synthflow.confidential.study.linear_model import LinearModel

    assert trial.split.target, "the grid holds this method only where the job has a target"
    oracle, settings = trial.oracle(), trial.settings
    model = LinearModel(measure_columns(oracle, oracle.rho * SCALING_SHARE), trial.split.target)
    plan = Plan.for_epochs(oracle.census, settings.epochs, settings.batch_size, settings.clip)
    optimiser = torch.optim.Adam(model.parameters(), settings.learning_rate)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, plan.steps)
    for _step in oracle.gradients(model, LinearModel.loss, model.cells, plan, oracle.rho):
        optimiser.step()
        schedule.step()
    return model.predict


def score(yardstick: Yardstick, predict: Predict) -> Scores:
    assert yardstick.prediction, "a job with a target has one"
    predicted = predict(yardstick.prediction.test)
    return Scores(tstr_excess=yardstick.prediction.excess(predicted, "linear"))
