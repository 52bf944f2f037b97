"""The LSTM's settings, and its training."""

import math

import numpy as np
import torch
from pydantic import Field

from synthflow.confidential.oracle import Census, Oracle
from synthflow.confidential.synthesizers import independent
from synthflow.confidential.synthesizers.columns import measure_columns
from synthflow.confidential.synthesizers.lstm.network import Network
from synthflow.confidential.training.features import Features
from synthflow.confidential.training.plan import Plan
from synthflow.confidential.training.session import torch_session
from synthflow.public.models.samplers import Sampler
from synthflow.public.spec import Spec

COLUMNS_SHARE = 0.25
USUAL_RATE = 0.08
LARGEST_USUAL_BATCH = 1024


class Settings(Spec):
    epochs: float | None = Field(None, gt=0, le=10_000)
    """How often a patient is seen on average, above 0 and up to 10,000."""
    batch_size: int | None = Field(None, ge=1, le=1_000_000)
    """Patients in a batch on average, from 1 to a million."""
    learning_rate: float = Field(0.03, gt=0)
    """The size of the first step, above 0. Later steps shrink to nothing."""
    width: int = Field(24, ge=2, le=512)
    """Numbers in the LSTM's state, from 2 to 512."""
    cells: int | None = Field(None, ge=2, le=64)
    """Into how many ranges a numeric column is cut, from 2 to 64."""


def fit(oracle: Oracle, settings: Settings, device: str) -> Sampler:
    if len(oracle.schema.modelled) == 1:  # a lone token follows nothing
        return independent.fit(oracle, independent.Settings(), device)
    estimates = measure_columns(oracle, oracle.rho * COLUMNS_SHARE)
    signal = estimates.signal
    marginals = estimates.marginals(settings.cells or int(np.clip(math.sqrt(signal), 2, 32)))
    plan = _plan(settings, oracle.census, signal)
    with torch_session(oracle.rng):
        features = Features(marginals, oracle.schema, device)
        network = Network(features, settings.width)
        optimiser = torch.optim.Adam(network.parameters(), settings.learning_rate)
        # Shrinking steps average the noise out of the last weights.
        schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, plan.steps)
        for _step in oracle.gradients(
            network, Network.losses, features.partitions, plan, oracle.rho
        ):
            optimiser.step()
            schedule.step()
        return network.sampler().calibrated(oracle.rng)


def _plan(settings: Settings, census: Census, signal: float) -> Plan:
    """The clearer the signal, the more steps the budget can be spread over."""
    usual_batch = min(math.ceil(USUAL_RATE * census.patients), LARGEST_USUAL_BATCH)
    batch_size = min(settings.batch_size or usual_batch, census.patients)
    usual_epochs = np.clip(10 * math.sqrt(signal), 10, 400) * usual_batch / census.patients
    return Plan.for_epochs(census, settings.epochs or usual_epochs, batch_size)
