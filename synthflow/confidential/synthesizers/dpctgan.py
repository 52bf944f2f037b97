"""DPCTGAN: a conditional generator against a discriminator that is trained by DP-SGD."""

from dataclasses import replace
from functools import partial

import numpy as np
from pydantic import Field
from torch import Tensor

from synthflow.confidential.oracle import Oracle
from synthflow.confidential.synthesizers.ctgan.forger import Forger
from synthflow.confidential.synthesizers.ctgan.optimiser import Optimiser
from synthflow.confidential.synthesizers.ctgan.settings import GanSettings, is_wide
from synthflow.confidential.synthesizers.registry import Synthesizer
from synthflow.confidential.training.discriminator import Discriminator
from synthflow.confidential.training.features import Features
from synthflow.confidential.training.plan import Plan
from synthflow.confidential.training.rows import Rows
from synthflow.confidential.training.session import torch_session
from synthflow.public.models.generator import ConditionalGenerator

FAKES = 256
DISCRIMINATOR_RATE = 0.01
DISCRIMINATOR_DECAY = 0.3
"""Bounds the discriminator's slope in place of a gradient penalty, and lets it forget old noise."""


class Settings(GanSettings):
    epochs: float | None = Field(None, gt=0, le=100_000)
    """How often each patient is seen, on average. By default it follows the noisy count and ε."""
    batch_size: int | None = Field(None, ge=1)
    """Patients in a batch, on average. By default it follows the noisy count and ε."""


def fit(oracle: Oracle, settings: Settings, device: str) -> ConditionalGenerator:
    with torch_session(oracle.rng):
        features = settings.measure_features(oracle, device)
        forger = Forger(features, settings.generator_width, settings.learning_rate)
        discriminator = Discriminator(features.size, settings.discriminator_width).to(device)
        optimiser = Optimiser(discriminator, DISCRIMINATOR_RATE, DISCRIMINATOR_DECAY)
        loss, plan = partial(real_loss, features), plan_for(oracle, settings)
        for _step in oracle.gradients(discriminator, loss, features.partitions, plan, oracle.rho):
            # Fakes are public, so their gradient joins the real rows' after the noise.
            optimiser.descend(levelled_scores(discriminator, forger.generator.fakes(FAKES)).mean())
            forger.step(discriminator)
        return forger.finished()


def real_loss(features: Features, discriminator: Discriminator, rows: Rows) -> Tensor:
    return -levelled_scores(discriminator, features.of(features.indicators(rows.codes)))


def levelled_scores(discriminator: Discriminator, rows: Tensor) -> Tensor:
    """Scores whose gradients have length 1.

    Clipping only the real rows would tilt the game. This treats both sides alike, and leaves a
    clip of `max_rows` next to nothing to cut.
    """
    return discriminator(rows) / discriminator.gradient_lengths(rows).clamp(min=1e-6)


def plan_for(oracle: Oracle, settings: Settings) -> Plan:
    """A small budget needs large batches, and a strong signal pays for many steps."""
    patients = oracle.census.patients
    batch_size = settings.batch_size or int(np.clip(90 / oracle.rho**0.25, 256, 1024))
    steps = np.clip(16 * (patients * oracle.rho**0.5) ** 0.5, 50, 1500)
    plan = Plan.for_epochs(oracle.census, settings.epochs or 1, batch_size, oracle.schema.max_rows)
    return plan if settings.epochs else replace(plan, steps=int(steps))


SYNTHESIZER = Synthesizer(fit, Settings, is_wide)
