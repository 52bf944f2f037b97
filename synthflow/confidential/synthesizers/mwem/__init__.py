"""MWEM: the exponential mechanism picks the queries, and multiplicative weights answer them."""

from synthflow.confidential.synthesizers.mwem.rounds import Settings, fit
from synthflow.confidential.synthesizers.registry import Synthesizer

SYNTHESIZER = Synthesizer(fit, Settings)
