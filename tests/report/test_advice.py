import pytest

from synthflow.public.estimates import Estimate
from synthflow.public.job import StudyRecipe
from synthflow.public.studies.results import tabulate
from synthflow.public.studies.runs import Cell, Exposure, Run, Scores
from synthflow.report.studies.advice import advise
from synthflow.report.studies.leaks import attacked


def run(synthesizer, epsilon, privacy="proved", repeat=1, **scores):
    place = {"synthesizer": synthesizer, "epsilon": epsilon, "size": 100, "repeat": repeat}
    return Run(cell=Cell(params={}, privacy=privacy, **place), scores=Scores(**scores))


RESULTS = tabulate(
    [
        run("claims", 0.1, "claimed", rows=100, tv2=0.001),
        run("no table", 0.1, tv2=0.001),
        run("a", 0.1, rows=100, tv2=0.3),
        run("a", 1, rows=100, tv2=0.08),
        run("b", 1, rows=100, tv2=0.06),
        run("a", 3, rows=100, tv2=0.02),
    ]
)


@pytest.mark.parametrize(
    ("goals", "sentence"),
    [
        ({}, "Use b at ε = 1"),
        ({"tv2": 0.5}, "Use a at ε = 0.1"),
        ({"tv2": 0.05}, "Use a at ε = 3"),
        ({"tv2": 0.01}, "Nothing meets the goals; a at ε = 3 is nearest"),
    ],
)
def test_the_smallest_proved_epsilon_that_meets_the_goals_is_recommended(goals, sentence):
    assert advise(StudyRecipe(epsilon=1, goals=goals), RESULTS, 100).sentence == sentence


def test_a_synthesizer_that_failed_a_repeat_is_not_recommended():
    assert advise(StudyRecipe(epsilon=1, repeats=2), RESULTS, 100) is None


@pytest.mark.parametrize(
    ("low", "finding"), [(-0.01, "none found"), (0.45, "leak"), (0.47, "breaks its ε")]
)
def test_the_worst_repeat_is_held_against_the_bound(low, finding):
    def exposed(repeat, low):
        advantages = {"membership": Estimate(value=low + 0.1, low=low, high=low + 0.2)}
        exposure = Exposure(advantages=advantages, dcr_members=0, dcr_outsiders=0)
        return run("a", 1, repeat=repeat, exposure=exposure)

    [found] = attacked(tabulate([exposed(1, -0.1), exposed(2, low)]).summary, 1e-6)
    assert (found.finding, found.bound) == (finding, pytest.approx(0.4621, abs=1e-4))
