"""Measuring a release's scorecard, apart from all that its model was fitted to."""

from synthflow.confidential.oracle import Oracle
from synthflow.public.arrays import Columns
from synthflow.public.scorecard import Scorecard, choose_axes

REPAIRS_SHARE = 0.15


def measure_scorecard(oracle: Oracle, synthetic: Columns) -> Scorecard:
    """Spend what the Oracle has left."""
    axes = choose_axes(oracle.schema, synthetic)
    repairs = oracle.count_repairs(oracle.rho * REPAIRS_SHARE)
    tables = oracle.count([[axis.cells] for axis in axes], oracle.rho)
    counts = tuple(table.values for table in tables)
    return Scorecard(axes, counts, tables[0].sigma, repairs.values, repairs.sigma)
