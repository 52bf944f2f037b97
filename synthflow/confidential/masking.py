"""Matrix masking: noise, and a random orthogonal matrix A that mixes all rows together.

Its bound covers a row that is changed, not a patient who is added or removed: the number of rows
comes out exactly. So it serves studies, and never a release.
"""

import math
from typing import Literal

import numpy as np
from scipy.special import chdtri, ndtri

from synthflow.confidential.mechanisms import noise
from synthflow.errors import RunError
from synthflow.public.arrays import Columns, Floats
from synthflow.public.coordinates import from_points, to_points
from synthflow.public.schema import Schema
from synthflow.public.spec import Spec


class Settings(Spec):
    form: Literal["noise_first", "mask_first"] = "noise_first"
    """`noise_first` is Y = A(X + C), and `mask_first` is Y = AX + C, where C is the noise."""


def mask(
    columns: Columns, schema: Schema, settings: Settings, epsilon: float, delta: float
) -> Columns:
    """As many valid rows as `columns` has. Its patients must be bounded to `max_rows` already."""
    points = to_points(columns, schema)
    # A loses the means, unless a column of ones goes through it with the rest.
    table = np.column_stack([np.ones(len(points)), points])
    sigma = schema.max_rows * least_sigma(epsilon, delta, *table.shape)
    if settings.form == "noise_first":
        masked = mixed(_noised(table, sigma))
    else:
        masked = _noised(mixed(table), sigma)
    return from_points(_as_points(masked, sigma), schema)


def least_sigma(epsilon: float, delta: float, rows: int, width: int) -> float:
    """Masking after the noise cannot weaken it, so a wide table may use the bound without one."""
    masked = masked_sigma(epsilon, delta, rows, width)
    return min(masked, sufficient_sigma(epsilon, delta)) if epsilon <= 1 else masked


def necessary_sigma(epsilon: float, delta: float) -> float:
    """Without a mask, less noise than this cannot keep ε."""
    return float(-ndtri(delta) / epsilon)


def sufficient_sigma(epsilon: float, delta: float) -> float:
    """Without a mask, this much noise keeps an ε of up to 1."""
    return necessary_sigma(epsilon, delta) * float(1 + 1 / (2 * ndtri(delta) ** 2))


def masked_sigma(epsilon: float, delta: float, rows: int, width: int) -> float:
    """The noise that the masking bound asks for, where one row moves by at most 1."""
    if rows <= width:
        raise RunError(
            f"masking needs more rows than its {width} coordinates. Use fewer columns or labels."
        )
    freedom, root = 2 * (rows - width), math.sqrt(width)
    return math.sqrt(((2 * root + 1) * chdtri(freedom, delta) / freedom + root) / epsilon)


def mixed(table: Floats) -> Floats:
    """A times `table`, for a uniformly random orthogonal A that is never formed.

    If table = QR, then AQ is a uniformly random orthonormal frame, which can be drawn directly.
    """
    frame, triangle = np.linalg.qr(_noised(np.zeros(table.shape), 1))
    frame *= np.sign(np.diag(triangle))  # QR's own choice of signs is not uniform
    return frame @ np.linalg.qr(table, mode="r")


def _noised(table: Floats, sigma: float) -> Floats:
    # A column at a time, since the sampler needs many times the memory of its output.
    return np.column_stack([noise.add_gaussian(column, sigma) for column in table.T])


def _as_points(masked: Floats, sigma: float) -> Floats:
    """The masked rows, moved onto the means and covariances that they imply for the real ones."""
    ones, rows = masked[:, 0], masked[:, 1:]
    means = ones @ rows / len(rows)
    squares = rows.T @ rows / len(rows)
    covariance = squares - sigma**2 * np.eye(len(means)) - np.outer(means, means)
    return means + rows @ np.linalg.solve(_root(squares), _root(covariance))


def _root(symmetric: Floats) -> Floats:
    """The matrix square root, with any variance that noise made negative taken as zero."""
    variances, directions = np.linalg.eigh(symmetric)
    return directions * np.sqrt(variances.clip(0)) @ directions.T
