import numpy as np
import pytest

from synthflow.public.encoding import Cells, rising


def test_a_value_on_an_edge_goes_up_and_a_gap_goes_last():
    cells = Cells.per_bin("x", np.array([0.0, 1, 2]))
    assert cells.codes(np.array([-5, 0.5, 1, 9, np.nan])).tolist() == [0, 0, 1, 1, 2]


@pytest.mark.parametrize(
    ("edges", "of_bin"),
    [([0, 2, 1], [0, 1, 2]), ([0, np.nan, 1], [0, 1, 2]), ([0, 1], [0]), ([0, 1], [0, -1])],
)
def test_cells_that_are_no_partition_are_refused(edges, of_bin):
    with pytest.raises(ValueError, match="must"):
        Cells("x", np.array(edges, float), np.array(of_bin))


@pytest.mark.parametrize("bins", [1, 5, 400])
@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_a_value_is_coded_and_counted_in_the_cell_of_its_bin(bins, kind):
    rng = np.random.default_rng(bins)
    cells = Cells("x", np.sort(rng.normal(size=bins + 1)), rng.integers(0, 9, bins + 1))
    values = np.concatenate([rng.normal(size=500), cells.edges, [np.nan, -np.inf]]).astype(kind)
    inner = cells.edges[1:-1]
    wanted = [cells.of_bin[-1 if np.isnan(v) else np.sum(inner <= v)] for v in values.tolist()]

    assert cells.codes(values).tolist() == wanted
    assert cells.counts(values).tolist() == np.bincount(wanted, minlength=cells.size).tolist()


@pytest.mark.parametrize("rows", [0, 1, 2, 1024, 100_000])
@pytest.mark.parametrize("scale", [0, 1e-9, 1e15])
def test_rising_orders_as_argsort_does(rows, scale):
    values = scale * (np.random.default_rng(0).permutation(rows) - rows / 3)
    assert rising(values).tolist() == np.argsort(values, kind="stable").tolist()
