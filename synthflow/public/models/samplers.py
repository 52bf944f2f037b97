"""Every kind of sampler that a stored model may hold.

A sampler is a frozen dataclass with a `kind`, arrays of type `Stored`, and a method
`draw(rows, rng) -> Columns`. Its field names are part of the model format.
"""

from synthflow.public.models.generator import ConditionalGenerator
from synthflow.public.models.mixture import Mixture
from synthflow.public.models.mosaic import Mosaic
from synthflow.public.models.particles import Particles
from synthflow.public.models.recurrent import Recurrent

Sampler = Mixture | Mosaic | Particles | Recurrent | ConditionalGenerator
