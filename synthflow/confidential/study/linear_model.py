"""A linear regression, or a logistic one where the target is a label."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from synthflow.confidential.synthesizers.columns import Estimates
from synthflow.confidential.training.rows import Rows
from synthflow.public.arrays import Columns, Floats


class LinearModel(nn.Module):
    """Numbers enter standardised by noisy moments; labels and gaps enter one-hot."""

    def __init__(self, estimates: Estimates, target: str) -> None:
        super().__init__()
        columns = estimates.histograms
        self._names = [column.name for column in columns]
        self._place = self._names.index(target)
        self._target = columns[self._place]
        self._numbers = [i for i, c in enumerate(columns) if c.is_numeric and c.name != target]
        self._means = torch.tensor([column.mean for column in columns]).float()
        self._scales = torch.tensor([column.deviation or 1 for column in columns]).float()
        self.cells = [each.cells for each in estimates.marginals(1) if each.column != target]
        # The target's own cells come last. They are no feature, but a row needs at least one.
        self.cells.append(estimates.marginals(1)[self._place].cells)
        inputs = 1 + len(self._numbers) + sum(cells.size - 1 for cells in self.cells[:-1])
        outputs = 1 if self._target.is_numeric else len(self._target.centres)
        self.layer = nn.Linear(inputs, outputs, bias=False)
        nn.init.zeros_(self.layer.weight)

    def forward(self, rows: Rows) -> Tensor:
        features = [torch.ones(len(rows.values), 1), self._scores(rows)[:, self._numbers]]
        for cells, codes in zip(self.cells[:-1], rows.codes.T, strict=False):
            features.append(functional.one_hot(codes, cells.size)[:, 1:])
        return self.layer(torch.cat(features, dim=1))

    def loss(self, rows: Rows) -> Tensor:
        """A row whose target is a gap teaches nothing."""
        target = rows.values[:, self._place]
        if self._target.is_numeric:
            losses = (self(rows)[:, 0] - self._scores(rows)[:, self._place]) ** 2 / 2
        else:
            labels = target.nan_to_num().long()
            losses = functional.cross_entropy(self(rows), labels, reduction="none")
        return losses * ~target.isnan()

    @torch.no_grad()
    def predict(self, table: Columns) -> Floats:
        """(rows,) numbers, or (rows, labels) chances."""
        codes = np.column_stack([cells.codes(table[cells.column]) for cells in self.cells])
        values = np.column_stack([table[name] for name in self._names])
        output = self(Rows(torch.tensor(codes), torch.tensor(values).float()))
        if self._target.is_numeric:
            return (self._means[self._place] + self._scales[self._place] * output[:, 0]).numpy()
        return output.softmax(dim=1).numpy()

    def _scores(self, rows: Rows) -> Tensor:
        return ((rows.values - self._means) / self._scales).nan_to_num()
