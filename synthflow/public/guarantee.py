"""What a run promises, and what its account has left."""

from datetime import datetime

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    """A frozen result that is written as JSON."""

    model_config = ConfigDict(frozen=True, defer_build=True)


class Charge(Record):
    """One entry of the ledger."""

    id: str
    time: datetime
    epsilon: float
    """Of this charge alone, at its account's δ."""
    purpose: str


class Balance(Record):
    """An account of the ledger: all that was ever released about one group of patients."""

    name: str
    lifetime_epsilon: float
    """The cap, and so the guarantee for all of the account's releases together."""
    delta: float
    unit: str | None
    """`row`, or `patient: COLUMN`. None until the first charge."""
    share_used: float
    releases_left: int
    """How many more charges of `releases_left_epsilon` fit."""
    releases_left_epsilon: float
    charges: tuple[Charge, ...]


class Guarantee(Record):
    """The privacy loss of a model or a release, and the charge that paid for it."""

    epsilon: float
    delta: float
    charge_id: str
