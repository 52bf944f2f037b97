"""Dealing one table's patients out to made-up sites, to see what federation costs."""

from collections.abc import Sequence

import numpy as np

from synthflow.confidential.data.table import Table
from synthflow.confidential.federation.coordinator import Federation
from synthflow.confidential.federation.links import Line, gathered
from synthflow.confidential.federation.site import Site
from synthflow.confidential.mechanisms import noise
from synthflow.confidential.mechanisms.budget import Budget
from synthflow.confidential.oracle import Oracle
from synthflow.public.arrays import Ints
from synthflow.public.schema import LabelColumn

SIZE_RATIO = 8
"""Of the largest skewed site to the smallest."""
CLASS_TILT = 3
"""How much likelier a patient is at a skewed site that favours their class."""


def site_names(count: int) -> list[str]:
    return [f"site {number + 1}" for number in range(count)]


def split_among(
    lines: Sequence[Line], table: Table, budget: Budget, target: str, skewed: bool
) -> Federation:
    """A patient is at one site, so each site may spend all that is left of the budget.

    `table` is already bounded.
    """
    if table.schema.open_columns:  # sites must agree on these, so they are found beforehand
        table = table.within(Oracle(table, budget).schema)
    sites = _site_of_rows(table, target, len(lines), skewed)
    gathered(line.send(Site.hold, table.where(sites == place)) for place, line in enumerate(lines))
    return Federation(lines, table.schema, budget.portion(budget.rho).rho, budget.highest_order)


def _site_of_rows(table: Table, target: str, sites: int, skewed: bool) -> Ints:
    """A patient's own secret number and first label decide, so one more moves nobody else."""
    _, first_rows, patients = np.unique(table.patients, return_index=True, return_inverse=True)
    odds = np.ones((len(first_rows), sites))
    if skewed:
        odds *= np.geomspace(SIZE_RATIO, 1, sites)
        if isinstance(column := table.schema.modelled.get(target), LabelColumn):
            labels, kinds = table.columns[target][first_rows], min(len(column.labels), sites)
            odds[labels[:, None] % kinds == np.arange(sites) % kinds] *= CLASS_TILT
    ends = odds.cumsum(axis=1)
    draws = noise.uniforms(len(first_rows)) * ends[:, -1]
    return (ends[:, :-1] <= draws[:, None]).sum(axis=1)[patients]
