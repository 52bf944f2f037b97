"""The baseline that needs no synthetic table: every query answered with noise, under one ε."""

import numpy as np

from synthflow.confidential.evaluation.partitions import possible
from synthflow.confidential.evaluation.queries import Answers
from synthflow.confidential.oracle import Oracle
from synthflow.confidential.study.trial import Trial
from synthflow.public.arrays import Floats
from synthflow.public.embedding import Embedding
from synthflow.public.encoding import Cells
from synthflow.public.schema import NumericColumn
from synthflow.public.spec import Spec

COUNTS_SHARE = 0.1


class Settings(Spec):
    """It has none."""


def answer(trial: Trial) -> Answers:
    """The histograms' cells are given, as part of the question. AVG is SUM over COUNT."""
    oracle, partitions = trial.oracle(), trial.yardstick.partitions
    columns = trial.schema.modelled
    numeric = {k: c for k, c in columns.items() if isinstance(c, NumericColumn)}
    counts = _counts(oracle, oracle.rho * COUNTS_SHARE)
    rho_each = oracle.rho / (len(numeric) + len(partitions))
    means = {k: _mean(oracle, k, column, counts[k], rho_each) for k, column in numeric.items()}
    histograms = oracle.count([[cells] for cells in partitions], oracle.rho)
    return {
        "count": counts,
        "sum": {name: mean * counts[name] for name, mean in means.items()},
        "avg": means,
        "histogram": {
            cells.column: noisy.values.clip(0) * possible(cells, columns[cells.column])
            for cells, noisy in zip(partitions, histograms, strict=True)
        },
    }


def _counts(oracle: Oracle, rho: float) -> dict[str, Floats]:
    """Columns without gaps share one count."""
    columns = oracle.schema.modelled
    complete = [name for name, column in columns.items() if not column.nullable]
    asked = [name for name in columns if name not in complete[1:]]
    value_or_gap = [[Cells.per_bin(name, np.array([-np.inf, np.inf]))] for name in asked]
    noisy = dict(zip(asked, oracle.count(value_or_gap, rho), strict=True))
    return {k: noisy[k if k in noisy else complete[0]].values[:1].clip(1) for k in columns}


def _mean(oracle: Oracle, name: str, column: NumericColumn, count: Floats, rho: float) -> Floats:
    """Summing from the middle of the bounds halves the noise."""
    middle, reach = (column.min + column.max) / 2, (column.max - column.min) / 2
    centre, scale = np.array([middle]), np.array([reach or 1])
    embedding = Embedding((name,), centre, scale, reach=1, mixing=np.eye(1), radius=1)
    return middle + reach * (oracle.sum_vectors(embedding, rho).values / count).clip(-1, 1)
