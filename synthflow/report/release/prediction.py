"""Train on synthetic, test on real (TSTR), from two noisy sums."""

from synthflow.public.arrays import Columns
from synthflow.public.estimates import Estimate, Grade, Graded, Measured, ratio
from synthflow.public.guarantee import Record
from synthflow.public.probes import Predictor, synthetic_sums
from synthflow.public.scorecard import Sums

LEAST_SKILL = 5
TOLERANCE = 10
"""By how many points the skill on real rows may differ from that on synthetic ones."""


class Prediction(Record):
    """Skill is the percentage of the error of guessing the mean that the model removes."""

    target: str
    features: tuple[str, ...]
    synthetic_skill: float
    real_skill: Graded


def compare_prediction(sums: Sums[Predictor], synthetic: Columns) -> Prediction:
    saved, half_of_guess = synthetic_sums(sums.probe, synthetic)
    promised = 50 * saved / (half_of_guess or 1)
    share = ratio(*(Measured(value, sums.sigma) for value in sums.values))
    skill = share and share.scaled(50)
    grade = _grade(skill, promised) if skill else "cannot tell"
    return Prediction(
        target=sums.probe.target,
        features=tuple(cells.column for cells in sums.probe.features),
        synthetic_skill=promised,
        real_skill=Graded(grade=grade, estimate=None if grade == "cannot tell" else skill),
    )


def _grade(skill: Estimate, promised: float) -> Grade:
    if skill.high < LEAST_SKILL:
        return "off"
    if skill.low <= 0:
        return "cannot tell"
    as_promised = skill.scaled(1, -promised).size().high <= TOLERANCE
    return "close" if as_promised and skill.low >= LEAST_SKILL else "fair"
