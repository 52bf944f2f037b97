"""Train on synthetic, test on real (TSTR), against the same models trained on real rows."""

from typing import Any, Literal, get_args

import numpy as np

from synthflow.confidential.evaluation.accuracy import Guesses, accuracy_of
from synthflow.confidential.evaluation.neighbours import taken
from synthflow.confidential.evaluation.references import fitted
from synthflow.errors import InputError
from synthflow.public.arrays import Columns, Floats, length_of
from synthflow.public.schema import NumericColumn, Schema

Learner = Literal["linear", "trees"]

MOST_LABELS = 100
"""Of a column's labels, only the commonest become features."""
MOST_ROWS = 100_000
"""Of a longer table, a fixed draw of this many is trained on. More would hardly move an error."""
NO_ERROR = 1e-20
"""Against a real test error below this, no excess can be stated in percent."""


class Prediction:
    """Predicting the target. The error is the mean square, of a number or of labels' chances."""

    def __init__(self, schema: Schema, target: str, train: Columns, test: Columns) -> None:
        self.target = target
        self._target_column = schema.modelled[target]
        self._features = {name: c for name, c in schema.modelled.items() if name != target}
        self._train = train
        self.test = self._with_target(test)
        if not len(self.test[target]) or np.isnan(train[target]).all():
            raise InputError(
                f"target: '{target}' has only gaps in the rows to train on, or in those to test "
                "on. Choose another target, or use more rows."
            )
        self._real_errors = {
            learner: self._error(self.guesses(learner, train).estimates)
            for learner in get_args(Learner)
        }

    def excess_of_table(self, synthetic: Columns, learner: Learner) -> float | None:
        return self.excess(self.guesses(learner, synthetic).estimates, learner)

    def figures(self, guesses: Guesses) -> dict[str, float | None]:
        """A model's scores in a study. Its excess is over the linear model on real rows."""
        column = self._target_column
        labels = () if isinstance(column, NumericColumn) else column.labels
        found = accuracy_of(guesses, self.test[self.target], labels)
        excess = self.excess(guesses.estimates, "linear") if self._features else None
        return found.model_dump(include={"accuracy", "f1", "auc"}) | {"tstr_excess": excess}

    def excess(self, predicted: Floats, learner: Learner) -> float | None:
        """By how many percent the error on `test` exceeds that of the learner on real rows.

        `predicted` is (rows,) for a number, and (rows, labels) for a label.
        """
        real = self._real_errors[learner]
        return 100 * (self._error(predicted) / real - 1) if real > NO_ERROR else None

    def _error(self, predicted: Floats) -> float:
        truth = self.test[self.target]
        if predicted.ndim == 2:
            truth = np.equal.outer(truth, np.arange(predicted.shape[1]))
        return float(np.sum((predicted - truth) ** 2) / len(truth))

    def guesses(self, learner: Learner, table: Columns) -> Guesses:
        """For `test`, of a model that was trained on this table."""
        table = _at_most(self._with_target(table))
        model = fitted(learner, self._design(table), table[self.target], self._target_column)
        return model(self._design(self.test))

    def _with_target(self, table: Columns) -> Columns:
        known = ~np.isnan(table[self.target])
        return {name: values[known] for name, values in table.items()}

    def _design(self, table: Columns) -> Floats:
        """Labels one-hot; numbers standardised, with a gap at the mean and flagged."""
        parts: list[Any] = []
        for name, column in self._features.items():
            values, real = table[name], self._train[name][~np.isnan(self._train[name])]
            if isinstance(column, NumericColumn):
                mean, deviation = (real.mean(), real.std(ddof=1)) if len(real) > 1 else (0, 1)
                parts.append(np.nan_to_num((values - mean) / (deviation or 1)))
                parts += [np.isnan(values)] * column.nullable
            else:
                counts = np.bincount(real.astype(int), minlength=len(column.labels))
                common = np.sort(np.argsort(-counts, kind="stable")[:MOST_LABELS])
                parts.append(np.equal.outer(values, common))
        return np.column_stack(parts or [np.zeros(len(table[self.target]))]).astype(float)


def _at_most(table: Columns) -> Columns:
    rows = np.sort(np.random.default_rng(0).permutation(length_of(table))[:MOST_ROWS])
    return taken(table, rows)
