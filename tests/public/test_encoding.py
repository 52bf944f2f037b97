import numpy as np
import pytest

from synthflow.public.encoding import Cells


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
