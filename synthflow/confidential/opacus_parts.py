"""The parts of Opacus that we use. Import them from here.

Importing Opacus sets up the root logger unless that has a handler, and every message of the
program would then be printed twice. So it is lent one for the moment.
"""

import logging

_stand_in = logging.NullHandler()
logging.root.addHandler(_stand_in)
try:
    from opacus import GradSampleModule
    from opacus.accountants.analysis.rdp import compute_rdp
    from opacus.layers import DPLSTM
finally:
    logging.root.removeHandler(_stand_in)

__all__ = ["DPLSTM", "GradSampleModule", "compute_rdp"]
