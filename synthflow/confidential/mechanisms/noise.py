"""The source of all secret randomness: the operating system's generator. Nothing takes a seed."""

import math
import os

import numpy as np
from opendp import domains, measurements, measures, metrics
from opendp.mod import enable_features

from synthflow.public.arrays import Floats, Ints

enable_features("contrib")

NORMALS_SUMMED = 4
GRID_STEPS_PER_SIGMA = 1024


def add_discrete_gaussian(values: Ints, sigma: float) -> Ints:
    """Exact noise on integers, free of the traces that floating-point samplers leave."""
    add = measurements.make_gaussian(_integers(), metrics.l2_distance(T="f64"), sigma)
    return np.array(add(values.ravel().astype(np.int64)), np.int64).reshape(values.shape)


def add_gaussian(values: Floats, sigma: float) -> Floats:
    """Noise on more numbers than the exact sampler could serve, such as gradients.

    One floating-point normal can take so few values that an attacker may tell which input it was
    added to. So several are summed, and the result is rounded to a grid far coarser than a float.
    """
    normals = _normals(NORMALS_SUMMED * values.size).reshape(NORMALS_SUMMED, *values.shape)
    noisy = values + normals.sum(axis=0) * (sigma / math.sqrt(NORMALS_SUMMED))
    step = sigma / GRID_STEPS_PER_SIGMA
    return np.rint(noisy / step) * step + 0.0  # adding zero drops the sign of -0.0


def softmax_choice(scores: Ints, temperature: float) -> int:
    """An index, drawn exactly with a probability proportional to exp(score / temperature)."""
    choose = measurements.make_noisy_max(
        _integers(),
        metrics.linf_distance(T="i64"),
        measures.zero_concentrated_divergence(),
        temperature,
    )
    return int(choose(scores.astype(np.int64)))


def uniforms(count: int) -> Floats:
    """Secret numbers in [0, 1), for choosing among rows or patients."""
    return _fractions(count)


def public_generator() -> np.random.Generator:
    """For work on what is already private. Knowing its output tells nothing of the noise."""
    return np.random.default_rng()


def _fractions(count: int) -> Floats:
    return (np.frombuffer(os.urandom(8 * count), np.uint64) >> 11) * 2.0**-53


def _normals(count: int) -> Floats:
    """An even number of standard normals, by the Box–Muller transform."""
    radii = np.sqrt(-2 * np.log(1 - _fractions(count // 2)))
    angles = 2 * np.pi * _fractions(count // 2)
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles)]).ravel()


def _integers() -> object:
    return domains.vector_domain(domains.atom_domain(T="i64"))
