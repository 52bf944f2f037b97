"""The settings that both GANs take, and the first step of both."""

from pydantic import Field

from synthflow.confidential.oracle import Oracle
from synthflow.confidential.synthesizers.columns import measure_columns
from synthflow.confidential.training.features import Features
from synthflow.public.schema import Schema
from synthflow.public.spec import Spec

MOST_LABELS = 32
COLUMNS_FOR_GPU = 20


class GanSettings(Spec):
    learning_rate: float = Field(0.005, gt=0)
    """The generator's step size, such as 0.005."""
    generator_width: int = Field(64, ge=1, le=1024)
    """Units in each of the generator's two hidden layers."""
    discriminator_width: int = Field(32, ge=2, le=1024)
    """Units in the hidden layer of the discriminator that the generator learns from."""
    cells: int = Field(10, ge=2, le=100)
    """Into how many ranges a numeric column is cut for the networks."""
    columns_share: float = Field(0.3, ge=0.01, le=0.99)
    """The share of the budget that measures single columns. Training takes the rest."""

    def measure_features(self, oracle: Oracle, device: str) -> Features:
        estimates = measure_columns(oracle, oracle.rho * self.columns_share)
        return Features(estimates.marginals(self.cells, MOST_LABELS), oracle.schema, device)


def is_wide(schema: Schema) -> bool:
    """On narrower tables the networks are too small to keep a GPU busy."""
    return len(schema.modelled) >= COLUMNS_FOR_GPU
