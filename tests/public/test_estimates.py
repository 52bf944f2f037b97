import numpy as np
import pytest
from scipy import stats

from synthflow.public.estimates import Estimate, Measured, graded, length, ratio


@pytest.mark.parametrize(("cells", "seen"), [(2, 9), (8, 25), (8, 4000), (600, 700)])
def test_a_lengths_interval_inverts_the_noncentral_chi_squared(cells, seen):
    found = length(np.full(cells, 3 * (seen / cells) ** 0.5), sigma=3)
    chances = stats.ncx2.cdf(seen, cells, (np.array([found.low, found.high]) / 3) ** 2)

    assert chances == pytest.approx([0.975, 0.025], abs=0.004)
    assert found.value == pytest.approx(3 * (seen - cells) ** 0.5)


def test_noise_that_happens_to_be_small_proves_no_more_than_usual_noise():
    assert length(np.zeros(8), 1) == length(np.ones(8), 1)
    assert length(np.zeros(8), 1).high > 3


def test_a_ratio_covers_19_times_in_20_and_needs_a_sure_denominator():
    draws = np.random.default_rng(0).normal([6, 10], [1, 1.5], (4000, 2))
    found = [ratio(Measured(top, 1), Measured(bottom, 1.5)) for top, bottom in draws]

    assert np.mean([each.low < 0.6 < each.high for each in found]) == pytest.approx(0.95, abs=0.01)
    assert ratio(Measured(1, 1), Measured(1.9, 1)) is None


@pytest.mark.parametrize(
    ("low", "high", "grade"),
    [
        (-5, 3, "close"),
        (-2, 9, "fair"),
        (-14, -8, "off"),
        (2, 14, "cannot tell"),
        (6, 100, "cannot tell"),  # one of a report's many figures is this far out by chance
    ],
)
def test_a_grade_goes_by_the_whole_interval(low, high, grade):
    found = graded(Estimate(value=(low + high) / 2, low=low, high=high), tolerance=5)
    assert (found.grade, found.estimate is None) == (grade, grade == "cannot tell")
