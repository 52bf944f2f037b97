"""The source of all secret randomness: the operating system's generator. Nothing takes a seed."""

import os

import numpy as np
from opendp import domains, measurements, measures, metrics
from opendp.mod import enable_features

from synthflow.public.arrays import Floats, Ints

enable_features("contrib")


def add_discrete_gaussian(values: Ints, sigma: float) -> Ints:
    """Exact noise on integers, free of the traces that floating-point samplers leave."""
    add = measurements.make_gaussian(_integers(), metrics.l2_distance(T="f64"), sigma)
    return np.array(add(values.ravel().astype(np.int64)), np.int64).reshape(values.shape)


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
    return (np.frombuffer(os.urandom(8 * count), np.uint64) >> 11) * 2.0**-53


def public_generator() -> np.random.Generator:
    """For work on what is already private. Knowing its output tells nothing of the noise."""
    return np.random.default_rng()


def _integers() -> object:
    return domains.vector_domain(domains.atom_domain(T="i64"))
