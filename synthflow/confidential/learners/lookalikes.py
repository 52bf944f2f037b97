"""Made-up inputs that vary together as the real ones do."""

from typing import TYPE_CHECKING

import numpy as np

from synthflow.public.arrays import Floats
from synthflow.public.predictors.encoders import Scaling
from synthflow.public.predictors.predictor import Design

if TYPE_CHECKING:
    from synthflow.confidential.training.sealed.examples import Examples

REACH = 3.5
"""The length to which inputs are shortened meanwhile."""


def lookalikes(
    examples: "Examples", design: Design, count: int, rho: float, rng: np.random.Generator
) -> Floats:
    """(count, inputs), normal draws with the inputs' noisy second moments."""
    within_reach = Scaling(design.scaling.centre, design.scaling.unit * REACH)
    noisy = examples.sum_products(within_reach, rho)
    variances, axes = np.linalg.eigh((noisy.values + noisy.values.T) / 2)
    deviations = REACH * np.sqrt(variances.clip(0) / examples.census.rows)
    # Noise alone spreads the variances this far to each side, and so lengthens every draw.
    deviations[variances < noisy.sigma * np.sqrt(2 * design.size)] /= 3
    return ((rng.normal(size=(count, design.size)) * deviations) @ axes.T).astype(np.float32)
