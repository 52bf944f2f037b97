"""Covariance matrices."""

import numpy as np

from synthflow.public.arrays import Floats


def matrix_power(symmetric: Floats, power: float, floor: float = 1e-9) -> Floats:
    """With each eigenvalue first raised to at least `floor`."""
    values, vectors = np.linalg.eigh(symmetric)
    return vectors * np.maximum(values, floor) ** power @ vectors.T


def deviations(covariance: Floats) -> Floats:
    return np.sqrt(np.diag(covariance).clip(1e-12))


def as_correlation(covariance: Floats) -> Floats:
    return covariance / np.outer(deviations(covariance), deviations(covariance))


def transport(source: Floats, target: Floats) -> Floats:
    """The linear map that turns one covariance into another with the least movement."""
    root, inverse_root = matrix_power(source, 0.5), matrix_power(source, -0.5)
    return inverse_root @ matrix_power(root @ target @ root, 0.5, floor=0) @ inverse_root
