"""Measuring, with noise, how records become a network's inputs."""

import math
from dataclasses import replace
from typing import Any, Protocol, TypeVar, cast

import numpy as np

from synthflow.confidential.learners.task import LearnerSettings, Task
from synthflow.confidential.oracle import Census, Noisy, Oracle
from synthflow.confidential.synthesizers.columns import Histogram, measure_columns
from synthflow.errors import InputError, RunError
from synthflow.public.arrays import Floats
from synthflow.public.predictors.encoders import Encoder, Scaling, Tabular
from synthflow.public.predictors.predictor import Design
from synthflow.public.predictors.target import Target
from synthflow.public.schema import LabelColumn, Schema

COLUMNS_SHARE = 0.15
LABEL_SHARE = 0.01
CENTRING_SHARES = (0.06, 0.08)
"""The second round looks only as far as images lie from the first centre, and so is sharper."""
LENGTHS_SHARE = 0.01
LENGTH_CUTS = 2.0 ** np.arange(-5, 10.1, 0.5)
USUAL_LENGTH = 3.0
"""Of a network's inputs. A bias, whose input is 1, then takes little of a clipped gradient."""
MOST_CLASSES = 100
MOST_RANGES = 16
MOST_LABELS = 64
"""Of a column's labels, the others share one input."""


class Vectors(Protocol):
    size: int

    def count_lengths(self, centre: Floats, cuts: Floats, rho: float) -> Noisy: ...

    def sum_vectors(self, scaling: Scaling, rho: float) -> Noisy: ...


Examples = TypeVar("Examples", bound=Vectors, covariant=True)


class Source(Protocol[Examples]):
    """An Oracle, or a Federation of them."""

    schema: Schema
    census: Census

    @property
    def rho(self) -> float: ...

    def sigma(self, rho: float, tables: int = 1) -> float: ...

    def count(self, tables: Any, rho: float) -> list[Noisy]: ...

    def examples(self, encoder: Encoder, target: str, device: str) -> Examples: ...


def design(
    source: Source[Examples], task: Task, settings: LearnerSettings
) -> tuple[Design, Examples]:
    _refuse_lost_columns(source.schema, task)
    rho = source.rho
    share = LABEL_SHARE if task.images else COLUMNS_SHARE
    estimates = measure_columns(cast("Oracle", source), rho * share)
    columns = {each.name: each for each in estimates.histograms}
    target = replace(_target(columns.pop(task.target)), balance=settings.balance)
    if task.image_encoder:
        examples = source.examples(task.image_encoder, task.target, task.device)
        scaling = _centred(examples, source.census.rows, rho)
        return Design(task.image_encoder, scaling, target), examples
    cells = settings.cells or int(np.clip(math.sqrt(estimates.signal / 2), 1, MOST_RANGES))
    encoder, scaling = _tabular(list(columns.values()), cells)
    return Design(encoder, scaling, target), source.examples(encoder, task.target, task.device)


def refuse_wide(task: Task, most: int, learner: str) -> None:
    """By the schema alone, so that it can be told before the charge."""
    inputs = sum(
        min(len(column.labels) or MOST_LABELS, MOST_LABELS)
        if isinstance(column, LabelColumn)
        else MOST_RANGES
        for column in task.schema.modelled.values()
    )
    if inputs > most:
        raise InputError(
            f"The schema's columns make up to {inputs:,} inputs, and {learner} takes {most:,}. "
            "Leave some out."
        )


def _refuse_lost_columns(schema: Schema, task: Task) -> None:
    target = schema.modelled.get(task.target)
    if target is None or (isinstance(target, LabelColumn) and len(target.labels) < 2):
        key = "the job's `classes`" if task.images else "its values or bounds in the schema"
        raise RunError(
            f"With noise, too little of '{task.target}' was found to predict it. The charge "
            f"stands. List {key}."
        )
    if isinstance(target, LabelColumn) and len(target.labels) > MOST_CLASSES:
        raise RunError(f"More than {MOST_CLASSES} classes were found. The charge stands.")
    if not task.images and len(schema.modelled) < 2:
        raise RunError(
            "With noise, no column was found to predict from. The charge stands. List the "
            "values and bounds in the schema."
        )


def _target(histogram: Histogram) -> Target:
    if not isinstance(histogram.column, LabelColumn):
        return Target(histogram.name, mean=histogram.mean, deviation=histogram.deviation or 1)
    # A class that noise has emptied must not look so rare that it is always named.
    counts = np.maximum(histogram.counts, np.sqrt(histogram.variances))[:-1]
    return Target(histogram.name, histogram.column.labels, tuple(counts / counts.sum()))


def _tabular(columns: list[Histogram], cells: int) -> tuple[Tabular, Scaling]:
    marginals = [each.marginal(cells, MOST_LABELS) for each in columns]
    numbers = {c.name: (c.mean, c.deviation) for c in columns if c.is_numeric and c.varies}
    mass = np.concatenate([each.cell_mass for each in marginals])
    length = math.sqrt(max(mass @ (1 - mass) + len(numbers), 1))
    scaling = Scaling(np.append(mass, np.zeros(len(numbers))), length / USUAL_LENGTH)
    return Tabular(tuple(each.cells for each in marginals), numbers), scaling


def _centred(examples: Vectors, rows: int, rho: float) -> Scaling:
    def usual_distance(centre: Floats) -> float:
        counts = examples.count_lengths(centre, LENGTH_CUTS, rho * LENGTHS_SHARE).values[:-1]
        # The fullest three bins in a row. Noise in the empty ones would move a median.
        middle = np.convolve(counts, [1, 2, 1], "same").argmax()
        return float(LENGTH_CUTS[middle])

    centre: Floats = np.zeros(examples.size)
    for share in CENTRING_SHARES:
        scaling = Scaling(centre, usual_distance(centre))
        centre = scaling.undone(examples.sum_vectors(scaling, rho * share).values / rows)
    return Scaling(centre, usual_distance(centre) / USUAL_LENGTH)
