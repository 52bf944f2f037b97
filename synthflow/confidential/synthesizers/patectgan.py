"""PATECTGAN: a conditional generator against a student, who learns from teachers' noisy votes."""

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from synthflow.confidential.oracle import Oracle
from synthflow.confidential.synthesizers.ctgan.forger import Forger
from synthflow.confidential.synthesizers.ctgan.optimiser import Optimiser
from synthflow.confidential.synthesizers.ctgan.settings import GanSettings, is_wide
from synthflow.confidential.synthesizers.registry import Synthesizer
from synthflow.confidential.training.discriminator import Discriminator
from synthflow.confidential.training.session import torch_session
from synthflow.public.models.generator import ConditionalGenerator

PATIENTS_PER_TEACHER = 2
MOST_TEACHERS = 8000
FEWEST_FAKES = 2048
STUDENT_RATE = 0.01
STUDENT_DECAY = 1.0
STUDENT_BATCH = 256
STUDENT_STEPS = 30
GENERATOR_STEPS = 10
GAIN = 4.0
"""The student's score for a row that gets all votes, above one that gets none."""


class Settings(GanSettings):
    epochs: int | None = Field(None, ge=1, le=100_000)
    """Rounds of teaching and voting. By default it follows the noisy count and ε."""
    batch_size: int = Field(1000, ge=2, le=100_000)
    """Generated rows that the teachers vote on in each epoch."""
    teachers: int | None = Field(None, ge=1, le=100_000)
    """How many teachers share out the patients. By default it follows the noisy count."""


def fit(oracle: Oracle, settings: Settings, device: str) -> ConditionalGenerator:
    with torch_session(oracle.rng):
        features = settings.measure_features(oracle, device)
        forger = Forger(features, settings.generator_width, settings.learning_rate)
        student = Student(features.size, settings.discriminator_width, device)
        teachers = settings.teachers or default_teachers(oracle.census.patients)
        epochs = settings.epochs or default_epochs(teachers, oracle.rho)
        ballot, rho = oracle.teachers(features, teachers), oracle.rho / epochs
        for _epoch in range(epochs):
            queries = forger.generator.fakes(settings.batch_size)
            votes = ballot(forger.generator.fakes(max(teachers, FEWEST_FAKES)), queries, rho)
            student.learn(queries, torch.as_tensor(votes.values / teachers).to(queries))
            for _step in range(GENERATOR_STEPS):
                forger.step(student.network)
        return forger.finished()


class Student:
    """A discriminator that sees only generated rows."""

    def __init__(self, features: int, width: int, device: str) -> None:
        self.network = Discriminator(features, width).to(device)
        self._optimiser = Optimiser(self.network, STUDENT_RATE, STUDENT_DECAY)

    def learn(self, queries: Tensor, shares: Tensor) -> None:
        """Fit the noisy shares of the votes, up to a constant. They say more than their winners."""
        for _step in range(STUDENT_STEPS):
            batch = torch.randint(len(queries), (STUDENT_BATCH,))
            self._optimiser.descend((self.network(queries[batch]) - GAIN * shares[batch]).var())


def default_teachers(patients: int) -> int:
    """The noise in a count is the same for any number of teachers, so many weak ones do best."""
    return int(np.clip(patients // PATIENTS_PER_TEACHER, 1, MOST_TEACHERS))


def default_epochs(teachers: int, rho: float) -> int:
    """Each epoch takes the generator a little further, and thins out the budget of the others."""
    return int(np.clip(0.6 * (teachers * rho**0.5) ** 0.5, 1, 30))


SYNTHESIZER = Synthesizer(fit, Settings, is_wide)
