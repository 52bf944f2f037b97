import pytest

from synthflow.public.studies.results import tabulate
from synthflow.public.studies.rmspe import rmspe
from synthflow.public.studies.runs import Cell, Run, Scores


def run(chi2=1.0, repeat=1, epsilon=1, error="", **avg_errors):
    cell = Cell(
        synthesizer="any", params={}, epsilon=epsilon, size=10, repeat=repeat, privacy="proved"
    )
    errors = {"avg": {name: [error] for name, error in avg_errors.items()}}
    return Run(cell=cell, scores=Scores(chi2=chi2, query_errors=errors), error=error)


@pytest.mark.parametrize(
    ("errors", "expected"),
    [
        ([-3], 3),
        ([1, -7], 5),
        ([[1, 7], [7, 1]], 5),
        ([0] * 8 + [30], 10),  # nine runs keep their extremes
        ([500, *[2, -2] * 4, -3], 2),
        ([[9, 2], [-9, 2], [2, 9], [2, -9], *[[2, 2]] * 6], 2),  # each answer drops its own
    ],
)
def test_rmspe_on_paper(errors, expected):
    assert rmspe(errors) == pytest.approx(expected)


def test_the_lowest_chi_squared_of_each_repeat_and_epsilon_is_selected():
    runs = [run(5), run(3), run(3), run(None, error="failed"), run(9, repeat=2), run(7, epsilon=2)]
    selected = [row["selected"] for row in tabulate(runs).runs]
    assert selected == [False, True, False, False, True, True]


def test_the_summary_squares_over_selected_repeats_and_then_averages_over_columns():
    results = tabulate([run(1, a=1, b=2), run(2, a=99, b=99), run(3, repeat=2, a=-7, b=2)])
    [summary] = results.summary

    assert [row["avg_rmspe"] for row in results.runs] == [1.5, 99, 4.5]
    assert (summary["runs"], summary["avg_rmspe"], summary["chi2"]) == (2, 3.5, 2)
    assert [(row["column"], row["rmspe"]) for row in results.queries] == [("a", 5), ("b", 2)]


def test_a_group_in_which_every_run_failed_has_no_figure():
    [summary] = tabulate([run(None, error="failed")]).summary
    assert (summary["runs"], summary["chi2"], summary["avg_rmspe"]) == (0, None, None)
