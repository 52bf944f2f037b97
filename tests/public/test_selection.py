import numpy as np
import pytest

from synthflow.public.encoding import Cells
from synthflow.public.scorecard import Axis, Counts
from synthflow.public.selection import chi_squared, contested_pairs


def axis(name):
    return Axis(Cells(name, np.array([-0.5, 0.5, 1.5]), np.array([0, 1, 0])), ("no", "yes"))


def test_chi_squared_worked_on_paper():
    noisy = Counts((axis("a"),), (np.array([33.0, -1.0]),), (), (), sigma=2)
    tables = [{"a": np.repeat([0.0, 1.0], counts)} for counts in ([30, 2], [28, 4])]

    # The candidates' means are 29 and 3, and the second is raised to 5.
    assert chi_squared(noisy, tables) == pytest.approx([5 / 33 + 5 / 9, 21 / 33 + 21 / 9])


def test_the_pair_that_candidates_disagree_on_comes_first():
    rng = np.random.default_rng(0)
    apart = {name: rng.integers(2, size=1000).astype(float) for name in "abcd"}
    axes = list(map(axis, apart))

    first, *_ = contested_pairs(axes, [apart, apart | {"d": apart["b"]}])

    assert first == (1, 3)
