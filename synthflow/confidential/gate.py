"""The one door to real rows: it charges, loads, bounds each patient and hands out Oracles."""

import logging
import traceback
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from synthflow.confidential.data.faults import refuse_faults
from synthflow.confidential.data.images import (
    ImageTable,
    RawImages,
    open_images,
    refuse_broken_images,
)
from synthflow.confidential.data.opt_outs import staying
from synthflow.confidential.data.raw import RawTable, Source
from synthflow.confidential.data.sources import Data as Data
from synthflow.confidential.data.sources import open_source, read_rows
from synthflow.confidential.data.table import Table
from synthflow.confidential.mechanisms.bounding import rows_to_keep
from synthflow.confidential.mechanisms.budget import Budget
from synthflow.confidential.oracle import Census, Oracle
from synthflow.errors import InputError, RunError, SynthflowError
from synthflow.ledger import book, opt_outs
from synthflow.ledger.book import Bill, Receipt
from synthflow.progress import progress
from synthflow.public.accounting import largest_rho
from synthflow.public.guarantee import Guarantee
from synthflow.public.images import ImageFormat
from synthflow.public.job import OnInvalid
from synthflow.public.schema import Schema
from synthflow.public.signal import refuse_boundless_noise

log = logging.getLogger(__name__)

Result = TypeVar("Result")


@dataclass(frozen=True)
class Reading:
    """Which table to read, and who may learn that it has faults."""

    data: Data
    on_invalid: OnInvalid = "stop"
    unattended: bool = False
    """Others can see whether the run fails, so no row may decide that before the noise."""
    images: ImageFormat | None = None
    """Where `data` is the path of images."""


def admit(
    reading: Reading, bill: Bill, work: Callable[[Oracle, Guarantee], Result]
) -> tuple[list[Result], Receipt]:
    """Charge the bill, then run `work` for each ε of it, on an Oracle with that much budget."""
    return scrubbed(lambda: _admit(reading, bill, work))


def scrubbed(work: Callable[[], Result]) -> Result:
    """Run code that sees real rows. An unforeseen error may quote them, so its text is dropped."""
    try:
        return work()
    except SynthflowError as error:
        failure = type(error)(*error.args)
    except MemoryError:
        failure = RunError("The run ran out of memory. Use fewer columns, or a larger machine.")
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        failure = RunError(
            f"Internal error: {type(error).__name__} at {Path(frame.filename).name}, line "
            f"{frame.lineno}. Its text is withheld, since it may quote real data. Please report it."
        )
    raise failure  # out here it has no link to the original, or to the rows in its frames


def bounded(table: Table) -> Table:
    """The table with no more than `max_rows` rows of any patient."""
    if table.schema.patient is None:
        return table
    return table.where(rows_to_keep(table.patients, table.schema.max_rows))


def charged(reading: Reading, bill: Bill) -> tuple[Table, Receipt]:
    """The bounded table, once the bill is paid. A caller runs it `scrubbed`."""
    refuse_boundless_noise(bill.schema, min(bill.epsilons), bill.delta)
    book.ensure_affordable(bill)
    opted_out = opt_outs.of(bill.schema)
    source = opened(reading, bill.schema)
    if reading.unattended:
        receipt = book.charge(bill)
        table = read_after_charge(source, bill.schema, opted_out)
    else:
        table = _read_for_curator(source, bill.schema, opted_out, reading.on_invalid)
        receipt = book.charge(bill)
    return bounded(table), receipt


def opened(reading: Reading, schema: Schema) -> Source:
    """It looks at no more than the header."""
    if reading.images:
        return open_images(Path(str(reading.data)), reading.images, schema)
    return open_source(reading.data, schema)


def typed(raw: RawTable, schema: Schema) -> Table:
    return ImageTable.of(raw, schema) if isinstance(raw, RawImages) else Table.typed(raw, schema)


def checked(source: Source, raw: RawTable, schema: Schema, on_invalid: OnInvalid) -> Table:
    """The typed table, unless it has faults to tell its curator of."""
    table = typed(raw, schema)
    if isinstance(raw, RawImages) and (on_invalid == "stop" or raw.broken.all()):
        refuse_broken_images(source.name, raw)
    refuse_faults(source.name, raw, table, on_invalid)
    return table


def _admit(
    reading: Reading, bill: Bill, work: Callable[[Oracle, Guarantee], Result]
) -> tuple[list[Result], Receipt]:
    table, receipt = charged(reading, bill)
    rhos = [largest_rho(epsilon, bill.delta) for epsilon in bill.epsilons]
    results: list[Result] = []
    with progress("Measuring and fitting", sum(rhos)) as advance:
        for epsilon, rho in zip(bill.epsilons, rhos, strict=True):
            budget = Budget(rho, receipt.highest_order, advance, bill.threshold_delta)
            guarantee = Guarantee(epsilon=epsilon, delta=bill.delta, charge_id=receipt.charge.id)
            try:
                oracle = Oracle(table, budget)
                refuse_broken(oracle.census)
                results.append(work(oracle, guarantee))
            except RunError as error:
                # A tier's fate must not hang on the weaker noise of a later one.
                if not results:
                    raise
                log.warning("The tier at ε = %g is left out. %s", epsilon, error)
    return results, receipt


def _read_for_curator(
    source: Source, schema: Schema, opted_out: Collection[str], on_invalid: OnInvalid
) -> Table:
    raw = read_rows(source)
    return checked(source, raw, schema, on_invalid).where(staying(raw, schema, opted_out))


def read_after_charge(source: Source, schema: Schema, opted_out: Collection[str]) -> Table:
    try:
        raw = read_rows(source, unattended=True)
        return typed(raw, schema).where(staying(raw, schema, opted_out))
    except InputError as error:
        raise RunError(*error.args, "The charge stands.") from None


def refuse_broken(census: Census) -> None:
    if census.left_out > census.rows + 8 * census.sigma:
        raise RunError(
            "By a noisy count, most rows have an invalid cell, so the file as a whole seems "
            "broken. The charge stands. `synthflow check` shows which columns are at fault."
        )
