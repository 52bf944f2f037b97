"""An LSTM that reads each row as a sequence of tokens, trained by DP-SGD."""

from synthflow.confidential.synthesizers.ctgan.settings import is_wide
from synthflow.confidential.synthesizers.lstm.fitting import Settings, fit
from synthflow.confidential.synthesizers.registry import Synthesizer

SYNTHESIZER = Synthesizer(fit, Settings, is_wide)
