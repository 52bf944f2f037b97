"""DeepInsight: an autoencoder widens a row, a layout makes it an image, a DenseNet reads that."""

import numpy as np
import torch
from pydantic import Field
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from sklearn.manifold import TSNE
from torch import Tensor, nn

from synthflow.confidential.learners.calibrating import match_shares
from synthflow.confidential.learners.descent import (
    Course,
    DescentSettings,
    finish,
    moved,
    private_steps,
)
from synthflow.confidential.learners.designing import design, refuse_wide
from synthflow.confidential.learners.lookalikes import lookalikes
from synthflow.confidential.learners.task import Learned, Learner, Task
from synthflow.confidential.oracle import Oracle
from synthflow.confidential.training.plan import Plan, sampling_rate
from synthflow.confidential.training.rows import Rows
from synthflow.errors import InputError
from synthflow.public.arrays import Floats, Ints
from synthflow.public.predictors.networks import Architecture, hidden_layer

AUTOENCODER_SHARE = 0.15
AUTOENCODER_STEPS = 30
AUTOENCODER_BATCH = 2048
AUTOENCODER_RATE = 0.2
LAYOUT_SHARE = 0.05
LAYOUT_ROWS = 1000
MOST_INPUTS = 2000
"""The layout needs a draw of noise for each pair of them."""


class Settings(DescentSettings):
    side: int = Field(12, ge=4, le=32)
    """Of the image. The autoencoder widens a row to one number for each pixel."""

    def check(self, task: Task) -> None:
        if task.images:
            raise InputError("deepinsight turns a table's rows into images. For images, use dpsgd.")
        refuse_wide(task, MOST_INPUTS, "deepinsight")


def learn(oracle: Oracle, task: Task, settings: Settings) -> Learned:
    chosen, examples = design(oracle, task, settings)
    rho, pixels = oracle.rho, settings.side**2
    encoder = hidden_layer(chosen.size, pixels)
    autoencoder = nn.Sequential(encoder, nn.Tanh(), nn.Linear(pixels, chosen.size)).to(task.device)
    plan = Plan(AUTOENCODER_STEPS, sampling_rate(oracle.census, AUTOENCODER_BATCH))
    steps = examples.gradients(autoencoder, _errors, chosen.scaling, plan, rho * AUTOENCODER_SHARE)
    finish(moved(autoencoder, steps, plan.steps, AUTOENCODER_RATE))

    made_up = lookalikes(examples, chosen, LAYOUT_ROWS, rho * LAYOUT_SHARE, oracle.rng)
    features = encoder.cpu()(torch.as_tensor(made_up)).tanh().numpy(force=True)
    order = torch.as_tensor(layout(features, settings.side, oracle.rng))

    architecture = Architecture("deepinsight", chosen.size, chosen.target.outputs, settings.side)
    network = architecture.build()
    network[0].load_state_dict({name: each[order] for name, each in encoder.state_dict().items()})
    course = Course.of(settings, architecture, oracle.census, oracle.rho)
    finish(private_steps(examples, chosen, network.to(task.device), course))
    if chosen.target.classes:  # clipping costs rare classes most
        match_shares(network, made_up, chosen.target)
    return Learned(chosen, architecture, network)


def layout(features: Floats, side: int, rng: np.random.Generator) -> Ints:
    """The feature for each pixel, row by row, so that features that vary alike lie close.

    `features` is (rows, side²). t-SNE places them, and each then gets a pixel of its own.
    """
    placing = TSNE(metric="cosine", perplexity=side, random_state=int(rng.integers(2**31)))
    places = placing.fit_transform((features - features.mean(axis=0)).T)
    places = (side - 1) * (places - places.min(axis=0)) / np.ptp(places, axis=0).clip(1e-9)
    grid = np.indices((side, side)).reshape(2, -1).T
    return linear_sum_assignment(cdist(grid, places, "sqeuclidean"))[1]


def _errors(autoencoder: nn.Module, rows: Rows) -> Tensor:
    inputs = rows.values[:, :-1]
    return (autoencoder(inputs) - inputs).square().sum(dim=1) / 2


LEARNER = Learner(learn, Settings)
