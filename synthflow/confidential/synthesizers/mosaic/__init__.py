"""The default synthesizer: noisy columns, moments and pairs, and one model fitted to them all."""

from synthflow.confidential.oracle import Oracle
from synthflow.confidential.synthesizers.mosaic.fitting import Settings, explore
from synthflow.confidential.synthesizers.registry import Synthesizer
from synthflow.public.models.mosaic import Mosaic
from synthflow.public.schema import Schema

GPU_COLUMNS = 60
"""With fewer, the fit is over before PyTorch and CUDA have started."""


def fit(oracle: Oracle, settings: Settings, device: str) -> Mosaic:
    model, _design = explore(oracle, settings, device)
    return model


def _gains_from_gpu(schema: Schema) -> bool:
    return len(schema.modelled) >= GPU_COLUMNS


SYNTHESIZER = Synthesizer(fit, Settings, _gains_from_gpu)
