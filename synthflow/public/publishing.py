"""What a release must pass before `latest` points to it."""

from collections.abc import Iterable, Iterator
from typing import Literal

from synthflow.public.estimates import Grade
from synthflow.public.spec import Spec
from synthflow.public.verdict import Use

Gate = Literal["close", "fair"]

_PASSING: dict[Gate, set[Grade]] = {"close": {"close"}, "fair": {"close", "fair"}}


class Quality(Spec):
    """The worst grade of the report that each use may have."""

    counts: Gate | None = None
    averages: Gate | None = None
    associations: Gate | None = None
    prediction: Gate | None = None

    def shortfalls(self, uses: Iterable[Use]) -> Iterator[str]:
        """Grades come from the noisy scorecard, so a shortfall tells nothing more of any row."""
        grades = {use.key: use.grade for use in uses}
        for key, gate in self.model_dump(exclude_none=True).items():
            if (grade := grades.get(key, "cannot tell")) not in _PASSING[gate]:
                yield f"The grade for {key} is `{grade}`, and the job asks for `{gate}`."


class Publishing(Spec):
    quality: Quality = Quality.model_construct()
    """Gates on the report's grades, as in `quality: {counts: close, prediction: fair}`."""
    approval: bool = False
    """Whether every release waits for `synthflow approve`."""

    def objections(self, tiers: Iterable[Iterable[Use]]) -> list[str]:
        """Why a release whose tiers have these uses is held. Empty if it is not."""
        found = dict.fromkeys(each for uses in tiers for each in self.quality.shortfalls(uses))
        return [*found, *["The job asks for a curator's approval."] * self.approval]


AT_ONCE = Publishing.model_construct()
