"""The part of a release's figures that its index and a notebook show too."""

from synthflow.public.estimates import Estimate, Grade
from synthflow.public.guarantee import Balance, Record

FIGURES_FILE = "report.json"


class Use(Record):
    """Whether the table serves one kind of analysis."""

    key: str
    title: str
    grade: Grade
    reason: str
    estimate: Estimate | None
    """The figure behind the grade. None where noise hides it."""


class Verdict(Record):
    balance: Balance
    """Just after this release was charged."""
    uses: tuple[Use, ...]
