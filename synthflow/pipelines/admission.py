"""The way through the gate: on this machine alone, or with the workers of a Dask cluster."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from synthflow.confidential import gate
from synthflow.confidential.gate import Reading
from synthflow.confidential.oracle import Oracle
from synthflow.ledger.book import Bill, Receipt
from synthflow.public.guarantee import Guarantee

Result = TypeVar("Result")


def admit(
    reading: Reading, scheduler: str | None, bill: Bill, work: Callable[[Oracle, Guarantee], Result]
) -> tuple[list[Result], Receipt]:
    if scheduler is None:
        return gate.admit(reading, bill, work)
    from synthflow.pipelines.executors.holding import dask_workers

    with dask_workers(scheduler) as workers:
        return gate.admit(replace(reading, workers=workers), bill, work)
