"""One site, in the process that holds its rows."""

import copy
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

from torch import Tensor, nn

from synthflow.confidential import gate
from synthflow.confidential.data.table import Table
from synthflow.confidential.learners.descent import Course, finish, private_steps
from synthflow.confidential.mechanisms.budget import Budget
from synthflow.confidential.oracle import Census, Noisy, Oracle
from synthflow.errors import RunError, SynthflowError
from synthflow.public.arrays import Floats
from synthflow.public.encoding import Cells
from synthflow.public.predictors.encoders import Encoder, Scaling
from synthflow.public.predictors.predictor import Design
from synthflow.public.schema import Schema

if TYPE_CHECKING:
    from synthflow.confidential.training.sealed.examples import Examples

_SITES: dict[str, "Site"] = {}
"""A worker's tasks share nothing but its process, so a site waits here between them."""


class Site:
    _table: Table
    _oracle: Oracle
    _examples: "Examples"
    _network: nn.Module
    _steps: Iterator[int]

    def open(self, reading: gate.Reading, schema: Schema) -> None:
        """Before the charge, so it looks at no more than the header."""
        self._source, self._schema = gate.opened(reading, schema), schema

    def read(self, opted_out: Collection[str]) -> None:
        """The coordinator sees whether this fails, so it always repairs."""
        self._table = gate.bounded(gate.read_after_charge(self._source, self._schema, opted_out))

    def hold(self, table: Table) -> None:
        self._table = table

    def take_census(self, rho: float, highest_order: float) -> tuple[Census, float]:
        """With the budget that is left. The table is given up, so that it meets one budget."""
        self._oracle = Oracle(vars(self).pop("_table"), Budget(rho, highest_order, lambda _: None))
        gate.refuse_broken(self._oracle.census)
        return self._oracle.census, self._oracle.rho

    def count(self, tables: Sequence[Sequence[Cells]], rho: float) -> list[Noisy]:
        return self._oracle.count(tables, rho)

    def encode(self, encoder: Encoder, target: str, device: str) -> int:
        self._examples, self._device = self._oracle.examples(encoder, target, device), device
        return self._examples.size

    def count_lengths(self, centre: Floats, cuts: Floats, rho: float) -> Noisy:
        return self._examples.count_lengths(centre, cuts, rho)

    def sum_vectors(self, scaling: Scaling, rho: float) -> Noisy:
        return self._examples.sum_vectors(scaling, rho)

    def begin(self, design: Design, network: nn.Module, course: Course) -> None:
        self._network = copy.deepcopy(network).to(self._device)
        self._steps = private_steps(self._examples, design, self._network, course)

    def train(self, weights: Mapping[str, Tensor], steps: int) -> dict[str, Tensor]:
        self._network.load_state_dict(weights)
        finish(islice(self._steps, steps))
        return {name: each.cpu().clone() for name, each in self._network.state_dict().items()}


def join(key: str) -> None:
    _SITES[key] = Site()


def leave(key: str) -> None:
    _SITES.pop(key, None)


def answer(key: str, method: Callable[..., Any], *arguments: object) -> Any:
    """A failure is returned and never raised, since Dask logs what is raised."""
    if key not in _SITES:
        return RunError("Its worker was restarted, and has lost its place. The charge stands.")
    try:
        return gate.scrubbed(lambda: method(_SITES[key], *arguments))
    except SynthflowError as error:
        return type(error)(*error.args)
