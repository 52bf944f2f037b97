"""What the table is good for, in words."""

from collections import Counter
from collections.abc import Sequence
from typing import get_args

from synthflow.public.estimates import Grade, Graded
from synthflow.public.verdict import Use
from synthflow.report.release.associations import Associations
from synthflow.report.release.prediction import Prediction
from synthflow.report.release.queries import Queries
from synthflow.report.release.tables import Tables
from synthflow.report.wording import listed, span

HIDDEN = "Noise hides the answer. More patients or a larger ε would show it."


def of_counts(tables: Tables) -> Use:
    off = [each.columns[0] for each in tables.columns if each.distance.grade == "off"]
    sentence = "A typical column’s counts are off by {}% of the rows."
    return _by_typical("counts", "Counts and shares", tables.typical_distance, sentence, off)


def of_associations(found: Associations) -> Use:
    off = [" with ".join(each.columns) for each in found.pairs if each.grade == "off"]
    sentence = f"Among {len(found.upper_halves)} columns, a typical correlation is off by {{}}."
    return _by_typical("associations", "Links between columns", found.typical_error, sentence, off)


def of_averages(queries: Sequence[Queries]) -> Use:
    """The grade that at least half of the numeric columns reach."""
    grades = {each.column: each.average.shift.grade for each in queries if each.average}
    count, half = Counter(grades.values()), len(grades) / 2
    off = [name for name, each in grades.items() if each == "off"]
    grade: Grade = "cannot tell"
    if count["off"] >= half:
        grade = "off"
    elif count["close"] + count["fair"] >= half:
        grade = "close" if count["close"] >= half and not off else "fair"
    parts = [f"{count[each]:,} {each}" for each in get_args(Grade) if count[each]]
    tally = ", ".join(parts).replace("cannot tell", "hidden by noise")
    reason = f"Of the numeric columns’ means: {tally}.{_exceptions(off)}"
    return Use(key="averages", title="Averages", grade=grade, reason=reason, estimate=None)


def of_prediction(found: Prediction) -> Use:
    skill = found.real_skill
    if skill.estimate is None:
        reason = HIDDEN
    elif skill.grade == "off":
        reason = "On real rows, a model trained on this table hardly beats a constant guess."
    else:
        reason = (
            f"On real rows, a model trained on this table removes {span(skill.estimate)}% of a "
            f"constant guess’s error; on synthetic rows, {found.synthetic_skill:.0f}%."
        )
    title = f"Predicting {found.target}"
    return Use(key="prediction", title=title, reason=reason, **dict(skill))


def _by_typical(key: str, title: str, typical: Graded, sentence: str, off: Sequence[str]) -> Use:
    """A good average does not excuse a part that is surely off."""
    grade = "fair" if off and typical.grade == "close" else typical.grade
    reason = sentence.format(span(typical.estimate)) if typical.estimate else HIDDEN
    reason += _exceptions(off)
    return Use(key=key, title=title, grade=grade, reason=reason, estimate=typical.estimate)


def _exceptions(off: Sequence[str]) -> str:
    return f" Surely off: {listed(off)}." if off else ""
