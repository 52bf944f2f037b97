"""Each column's distribution, measured with noise. Every synthesizer starts from this."""

from synthflow.confidential.synthesizers.columns.histogram import Histogram
from synthflow.confidential.synthesizers.columns.measuring import (
    Estimates,
    measure_columns,
    recounted_columns,
)

__all__ = ["Estimates", "Histogram", "measure_columns", "recounted_columns"]
