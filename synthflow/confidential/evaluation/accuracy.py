"""How well predictions match held-out rows."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np
from sklearn import metrics

from synthflow.public.arrays import Floats, Ints
from synthflow.public.predictors.assessment import Accuracy, ClassFigures


class Guesses(NamedTuple):
    estimates: Floats
    """(rows,) numbers, or (rows, labels + 1) chances, the last of any label that is not listed."""
    named: Ints | None = None


def accuracy_of(guesses: Guesses, truth: Floats, labels: Sequence[str] = ()) -> Accuracy:
    """`truth` has no gaps."""
    if guesses.named is None:
        errors, spread = guesses.estimates - truth, truth.var()
        return Accuracy(
            test_rows=len(truth),
            rmse=np.sqrt(np.mean(errors**2)),
            mae=np.abs(errors).mean(),
            r2=1 - np.mean(errors**2) / spread if spread else None,
        )
    codes = truth.astype(int)
    present = np.unique(codes)
    *figures, rows = metrics.precision_recall_fscore_support(
        codes, guesses.named, labels=present, zero_division=0
    )
    classes = [
        ClassFigures(name=labels[code], rows=count, precision=precision, recall=recall, f1=f1)
        for code, count, precision, recall, f1 in zip(present, rows, *figures, strict=True)
    ]
    judged = slice(1, 2) if len(present) == 2 else slice(None)
    areas = (metrics.roc_auc_score(codes == c, guesses.estimates[:, c]) for c in present[judged])
    return Accuracy(
        test_rows=len(truth),
        accuracy=np.mean(guesses.named == codes),
        f1=fmean(each.f1 for each in classes[judged]),
        auc=np.mean(list(areas)) if len(present) > 1 else None,
        classes=tuple(classes),
    )
