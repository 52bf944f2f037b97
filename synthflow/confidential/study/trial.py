"""What a method is given for one run."""

from dataclasses import dataclass
from typing import Any

from synthflow.confidential import gate
from synthflow.confidential.evaluation.real import Split
from synthflow.confidential.evaluation.seen import as_stated
from synthflow.confidential.evaluation.yardstick import Yardstick
from synthflow.confidential.oracle import Oracle
from synthflow.confidential.uncharged import uncharged_oracle
from synthflow.public.arrays import Columns
from synthflow.public.schema import Schema
from synthflow.public.studies.runs import Cell


@dataclass(frozen=True, repr=False)
class Trial:
    """It holds all that a worker needs, so that workers share no files with the study."""

    cell: Cell
    settings: Any
    delta: float
    device: str
    split: Split
    yardstick: Yardstick

    @property
    def schema(self) -> Schema:
        return self.split.train.schema

    @property
    def epsilon(self) -> float:
        assert self.cell.epsilon is not None, "only a method that aims at an ε asks for one"
        return self.cell.epsilon

    def oracle(self) -> Oracle:
        """For a baseline, which is given the labels and bounds that the schema leaves out."""
        return uncharged_oracle(self.split.train, self.epsilon, self.delta)

    def oracle_as_in_a_release(self) -> Oracle:
        """It must find those with noise."""
        table = as_stated(self.split.train, self.split.stated)
        return uncharged_oracle(table, self.epsilon, self.delta)

    def real_rows(self) -> Columns:
        """For a method that brings its own noise: up to `max_rows` rows of each patient."""
        return gate.bounded(self.split.train).columns
