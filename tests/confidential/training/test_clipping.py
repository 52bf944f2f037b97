"""A row's gradient depends on no other row, not even in its last bit."""

import numpy as np
import pytest
import torch

import synthflow
from synthflow.confidential.training.rows import Rows
from synthflow.confidential.training.sealed.clipping import Clipper
from tests import tables


@pytest.mark.parametrize("max_rows", [None, 3])
@pytest.mark.parametrize("name", ["lstm", "dpctgan"])
def test_a_gradient_is_the_same_in_any_seat_and_any_company(name, max_rows, monkeypatch):
    clippers, total = [], Clipper.total
    monkeypatch.setattr(Clipper, "total", lambda *call: clippers.append(call[0]) or total(*call))
    settings = {name: {"epochs": 0.2, "batch_size": 50}}
    synthflow.fit(
        tables.frame(600, max_rows or 1), tables.schema(max_rows), 10, synthesizer=settings
    )
    clipper = clippers[-1]
    rows, _ = clipper._patients.rows_of(np.arange(60))

    def gradients(places):
        return torch.cat(clipper._row_gradients(Rows(rows.codes[places], rows.values[places])), 1)

    together = gradients(list(range(40)))
    for places in [7], [39, 0, 5], list(range(1, 40)):
        assert torch.equal(gradients(places), together[places])
