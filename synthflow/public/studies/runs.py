"""A study's cells, and what running one gives."""

import json
from typing import Any, Literal, NamedTuple

from pydantic import Field

from synthflow.public.estimates import Estimate
from synthflow.public.guarantee import Record

Query = Literal["count", "sum", "avg", "histogram"]
QueryErrors = dict[Query, dict[str, list[float]]]
"""By query and column, the signed error in percent of each answer whose true value is not 0."""

Attack = Literal["membership", "attribute", "dcr"]

Privacy = Literal["proved", "claimed", "absent", "unknown"]
"""`proved` where all noise came from an Oracle, `claimed` where ε is a method's own word.
`absent` marks a method that is not private, and `unknown` a table that synthflow did not make."""


class Cell(Record):
    """One point of the grid."""

    synthesizer: str
    params: dict[str, Any]
    """The settings that the job chose."""
    epsilon: float | None
    """None for a method that cannot aim at one."""
    size: int
    repeat: int
    privacy: Privacy

    @property
    def params_text(self) -> str:
        return json.dumps(self.params, ensure_ascii=False, sort_keys=True)


class Listed(NamedTuple):
    """A line of a dry run."""

    cell: Cell
    finished: bool


class Exposure(Record):
    """What attacks on a synthetic table achieve."""

    advantages: dict[Attack, Estimate]
    dcr_members: float
    """The median distance from a member to the closest synthetic record."""
    dcr_outsiders: float


class Scores(Record):
    """Exact errors against real rows. One that does not apply is None."""

    rows: int | None = None
    invalid: int | None = None
    chi2: float | None = None
    query_errors: QueryErrors = Field(default_factory=dict)
    tstr_excess: float | None = None
    tstr_trees_excess: float | None = None
    accuracy: float | None = None
    """Of a classifier, as are `f1` and `auc`. For a table, of a linear one trained on it."""
    f1: float | None = None
    auc: float | None = None
    tv1: float | None = None
    tv2: float | None = None
    tv3: float | None = None
    corr: float | None = None
    exposure: Exposure | None = None
    claimed_epsilon: float | None = None
    """What an original tool says that it has spent."""


class Run(Record):
    cell: Cell
    scores: Scores = Field(default_factory=Scores)
    device: str | None = None
    seconds: float | None = None
    """For fitting and sampling, as is `peak_mb`."""
    peak_mb: float | None = None
    scoring_seconds: float | None = None
    error: str = ""
