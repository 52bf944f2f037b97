"""A matrix whose features each belong to one column, kept without most of its zeros."""

from typing import Any

import numpy as np

from synthflow.confidential.synthesizers.mosaic.backend import Backend
from synthflow.public.arrays import Floats, Ints

BAND_CELLS = 128
"""Narrower bands would cost more in calls than they save in arithmetic."""


class Bands:
    """Runs of whole columns, each with the features of its own cells."""

    def __init__(self, matrix: Floats, of_cells: Ints, of_features: Ints, backend: Backend) -> None:
        """`matrix` is (cells, features). The column that owns each of those must rise."""
        band_of_cell, band_of_feature = (
            np.searchsorted(of_cells, owners) // BAND_CELLS for owners in (of_cells, of_features)
        )
        self._join = backend.module.hstack
        self._parts = []
        for band in np.unique(band_of_cell):
            cells, features = (
                slice(*np.searchsorted(bands, [band, band + 1]))
                for bands in (band_of_cell, band_of_feature)
            )
            self._parts.append((cells, features, backend.put(matrix[cells, features])))

    def to_features(self, by_cell: Any) -> Any:
        return self._join([by_cell[:, cells] @ part for cells, _, part in self._parts])

    def to_cells(self, by_feature: Any) -> Any:
        return self._join([by_feature[:, features] @ part.T for _, features, part in self._parts])
