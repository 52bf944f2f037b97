"""The default synthesizer: noisy columns, moments and pairs, and one model fitted to them all."""

from pydantic import Field

from synthflow.confidential.oracle import Oracle
from synthflow.confidential.synthesizers.columns import measure_columns
from synthflow.confidential.synthesizers.mosaic.backend import Backend
from synthflow.confidential.synthesizers.mosaic.calibration import calibrate
from synthflow.confidential.synthesizers.mosaic.moments import measure_moments
from synthflow.confidential.synthesizers.mosaic.pairs import fit_pairs
from synthflow.confidential.synthesizers.registry import Synthesizer
from synthflow.public.models.mixture import Mixture
from synthflow.public.models.mosaic import Mosaic
from synthflow.public.schema import NumericColumn, Schema
from synthflow.public.spec import Spec

COLUMNS_SHARE = 0.25
MOMENTS_SHARE = 0.5
"""Where all columns are numeric. It falls with their share, and the pairs get the rest."""
GPU_COLUMNS = 60
"""With fewer, the fit is over before PyTorch and CUDA have started."""


class Settings(Spec):
    components: int = Field(128, ge=1, le=4096)
    """How many product distributions the mixture has."""


def fit(oracle: Oracle, settings: Settings, device: str) -> Mosaic:
    columns = oracle.schema.modelled.values()
    if len(columns) == 1:
        marginals = measure_columns(oracle, oracle.rho).marginals(most_cells=1)
        return Mosaic(Mixture.independent(marginals), move=None)
    numeric = sum(isinstance(column, NumericColumn) for column in columns) / len(columns)
    budget = oracle.rho
    estimates = measure_columns(oracle, budget * COLUMNS_SHARE)
    moments = measure_moments(oracle, estimates, budget * MOMENTS_SHARE * numeric**0.7)
    backend = Backend(torch_device=None if device == "cpu" else device)
    mixture = fit_pairs(oracle, estimates, moments.products, settings.components, backend)
    return calibrate(mixture, estimates, moments, oracle.rng)


def _gains_from_gpu(schema: Schema) -> bool:
    return len(schema.modelled) >= GPU_COLUMNS


SYNTHESIZER = Synthesizer(fit, Settings, _gains_from_gpu)
