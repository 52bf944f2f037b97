"""The cells in which a column is counted, for chi-squared, histograms and distances alike."""

import numpy as np

from synthflow.public.arrays import Floats, Mask
from synthflow.public.encoding import Cells
from synthflow.public.schema import NumericColumn, ValueColumn

DECILES = np.arange(1, 10) / 10


def partition(name: str, column: ValueColumn, real: Floats) -> Cells:
    """Labels one by one, and a cell for unlisted ones; numbers by real decile. Gaps come last."""
    if not isinstance(column, NumericColumn):
        return Cells.per_bin(name, np.arange(len(column.labels) + 2) - 0.5)
    cuts = _decile_cuts(real[~np.isnan(real)])
    return Cells.per_bin(name, np.concatenate([[-np.inf], cuts, [np.inf]]))


def possible(cells: Cells, column: ValueColumn) -> Mask:
    """Which cells of a partition can hold a row that the schema allows."""
    listed = cells.size - 1 if isinstance(column, NumericColumn) else len(column.labels)
    return np.append(np.arange(cells.size - 1) < listed, column.nullable)


def _decile_cuts(values: Floats) -> Floats:
    """Halfway between two real values, so that rounding moves no row across a cut."""
    distinct = np.unique(values)
    if len(distinct) < 2:  # a lone value has a cell to itself
        return np.concatenate([distinct, np.nextafter(distinct, np.inf)])
    halfway = (distinct[:-1] + distinct[1:]) / 2
    places = np.searchsorted(distinct, np.quantile(values, DECILES, method="lower"))
    return np.nextafter(np.unique(halfway[places.clip(max=len(halfway) - 1)]), np.inf)
