"""Each column on its own: the floor that every other method must beat."""

from synthflow.confidential.oracle import Oracle
from synthflow.confidential.synthesizers.columns import measure_columns
from synthflow.confidential.synthesizers.registry import Synthesizer
from synthflow.public.models.mixture import Mixture
from synthflow.public.spec import Spec


class Settings(Spec):
    """It has none."""


def fit(oracle: Oracle, _settings: Settings, _device: str) -> Mixture:
    return Mixture.independent(measure_columns(oracle, oracle.rho).marginals(most_cells=1))


SYNTHESIZER = Synthesizer(fit, Settings)
