"""The one door to real rows: it charges, loads, bounds each patient and hands out Oracles."""

import logging
import traceback
import warnings
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from synthflow.confidential.data.faults import refuse_faults, refuse_unfit
from synthflow.confidential.data.images import (
    ImageTable,
    RawImages,
    open_images,
    refuse_broken_images,
)
from synthflow.confidential.data.opt_outs import staying
from synthflow.confidential.data.raw import RawTable, Source
from synthflow.confidential.data.shares import share_out
from synthflow.confidential.data.sources import Data as Data
from synthflow.confidential.data.sources import open_source, read_rows
from synthflow.confidential.data.table import Table
from synthflow.confidential.mechanisms.bounding import rows_to_keep
from synthflow.confidential.mechanisms.budget import Budget
from synthflow.confidential.oracle import Census, Oracle
from synthflow.confidential.partitions.loading import Loaded
from synthflow.confidential.partitions.partitioned import Partitioned
from synthflow.confidential.partitions.workers import THIS_PROCESS, Workers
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
Rows = TypeVar("Rows", Table, Partitioned)


@dataclass(frozen=True)
class Reading:
    """Which table to read, and who may learn that it has faults."""

    data: Data
    on_invalid: OnInvalid = "stop"
    unattended: bool = False
    """Others can see whether the run fails, so no row may decide that before the noise."""
    images: ImageFormat | None = None
    """Where `data` is the path of images."""
    workers: Workers = THIS_PROCESS
    """Who reads the table, and holds its rows."""


def admit(
    reading: Reading, bill: Bill, work: Callable[[Oracle, Guarantee], Result]
) -> tuple[list[Result], Receipt]:
    """Charge the bill, then run `work` for each ε of it, on an Oracle with that much budget."""
    return scrubbed(lambda: _admit(reading, bill, work))


def scrubbed(work: Callable[[], Result]) -> Result:
    """Run code that sees real rows. Warnings and unforeseen errors may quote them, so go unseen."""
    try:
        with warnings.catch_warnings(record=True):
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


def bounded(table: Rows) -> Rows:
    """The table with no more than `max_rows` rows of any patient."""
    if table.schema.patient is None:
        return table
    return table.where(rows_to_keep(table.patients, table.schema.max_rows))


def charged(reading: Reading, bill: Bill) -> tuple[Partitioned, Receipt]:
    """The bounded table, once the bill is paid. A caller runs it `scrubbed`."""
    refuse_boundless_noise(bill.schema, min(bill.epsilons), bill.delta)
    book.ensure_affordable(bill)
    opted_out = opt_outs.of(bill.schema)
    sources = _shared_out(reading, bill.schema)
    if reading.unattended:
        receipt = book.charge(bill)
        with _charge_standing():
            return bounded(_read(sources, reading, bill.schema, opted_out)), receipt
    table = bounded(_read(sources, reading, bill.schema, opted_out))
    return table, book.charge(bill)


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
    if isinstance(raw, RawImages):
        refuse_broken_images(source.name, raw, on_invalid)
    refuse_faults(source.name, raw, table, on_invalid)
    return table


def _admit(
    reading: Reading, bill: Bill, work: Callable[[Oracle, Guarantee], Result]
) -> tuple[list[Result], Receipt]:
    table, receipt = charged(reading, bill)
    rhos = [largest_rho(epsilon, bill.delta) for epsilon in bill.epsilons]
    results: list[Result] = []
    with _charge_standing(), progress("Measuring and fitting", sum(rhos)) as advance:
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


def _shared_out(reading: Reading, schema: Schema) -> Sequence[Source]:
    """What each worker is to read, once the header has passed and all can find their files."""
    source, workers = opened(reading, schema), reading.workers
    if workers is THIS_PROCESS:
        return [source]
    shares = share_out(reading.data, schema, workers.count())
    workers.fetch([workers.submit(share.refuse_changed) for share in shares])
    return shares


def _read(
    sources: Sequence[Source], reading: Reading, schema: Schema, opted_out: Collection[str]
) -> Partitioned:
    """Only a curator, who has not paid yet, is told of faults."""
    first, unattended, on_invalid = sources[0], reading.unattended, reading.on_invalid
    if reading.images:
        raw = read_rows(first, unattended)
        table = typed(raw, schema) if unattended else checked(first, raw, schema, on_invalid)
        return Partitioned.of(table.where(staying(raw, schema, opted_out)))
    loaded = Loaded(sources, schema, reading.workers, unattended)
    if not unattended:
        refuse_unfit(first.name, loaded.usable(), loaded.faults, on_invalid)
    return loaded.without(opted_out)


def read_after_charge(source: Source, schema: Schema, opted_out: Collection[str]) -> Table:
    with _charge_standing():
        raw = read_rows(source, unattended=True)
        return typed(raw, schema).where(staying(raw, schema, opted_out))


@contextmanager
def _charge_standing() -> Iterator[None]:
    """An InputError would say that nothing was charged."""
    try:
        yield
    except InputError as error:
        raise RunError(*error.args, "The charge stands.") from None


def refuse_broken(census: Census) -> None:
    if census.left_out > census.rows + 8 * census.sigma:
        raise RunError(
            "By a noisy count, most rows have an invalid cell, so the file as a whole seems "
            "broken. The charge stands. `synthflow check` shows which columns are at fault."
        )
