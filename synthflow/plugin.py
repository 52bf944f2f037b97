"""Everything that another package needs to add a synthesizer. These names are kept stable."""

from synthflow.confidential.oracle import Noisy, Oracle
from synthflow.confidential.synthesizers.columns import measure_columns
from synthflow.confidential.synthesizers.registry import Synthesizer
from synthflow.public.encoding import Cells, Marginal
from synthflow.public.models.mixture import Mixture
from synthflow.public.models.particles import Particles
from synthflow.public.spec import Spec

__all__ = [
    "Cells",
    "Marginal",
    "Mixture",
    "Noisy",
    "Oracle",
    "Particles",
    "Spec",
    "Synthesizer",
    "measure_columns",
]
