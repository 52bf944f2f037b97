"""Ordinary models, without privacy, to hold a private model or a synthetic table against."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from sklearn import ensemble, linear_model

from synthflow.confidential.evaluation.accuracy import Guesses
from synthflow.public.arrays import Floats
from synthflow.public.predictors.decision import named
from synthflow.public.schema import NumericColumn, ValueColumn

Reference = Literal["linear", "trees", "forest"]

TREES = {"max_iter": 60, "max_leaf_nodes": 15, "early_stopping": False, "random_state": 0}
FOREST = {"n_estimators": 40, "max_features": "sqrt", "random_state": 0}


def fitted(
    kind: Reference, x: Floats, y: Floats, column: ValueColumn
) -> Callable[[Floats], Guesses]:
    if isinstance(column, NumericColumn):
        if not len(y):
            return lambda asked: Guesses(np.full(len(asked), (column.min + column.max) / 2))
        regressor = _regressor(kind).fit(x, y)
        return lambda asked: Guesses(regressor.predict(asked))
    counts = np.bincount(y.astype(int), minlength=len(column.labels) + 1)
    classifier = _classifier(kind).fit(x, y) if np.count_nonzero(counts) > 1 else None

    def guess(asked: Floats) -> Guesses:
        chances = np.zeros((len(asked), len(counts)))
        chances[:, counts > 0] = classifier.predict_proba(asked) if classifier is not None else 1
        return Guesses(chances, named(chances, counts))

    return guess


def _regressor(kind: Reference) -> Any:
    if kind == "forest":
        return ensemble.RandomForestRegressor(**FOREST)
    if kind == "trees":
        return ensemble.HistGradientBoostingRegressor(**TREES)
    return linear_model.Ridge()


def _classifier(kind: Reference) -> Any:
    if kind == "forest":
        return ensemble.RandomForestClassifier(**FOREST)
    if kind == "trees":
        return ensemble.HistGradientBoostingClassifier(**TREES)
    return linear_model.LogisticRegression(max_iter=1000)
