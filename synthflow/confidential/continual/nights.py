"""Closing a night: from the table and the state before it, to the state after it."""

import math
import secrets
from dataclasses import dataclass, replace
from datetime import date

from synthflow.confidential.continual.arrivals import Roll, lacks_ids
from synthflow.confidential.continual.questions import CHOOSING_SHARE, Questions
from synthflow.confidential.continual.running import RunningOracle
from synthflow.confidential.continual.state import State, Terms
from synthflow.confidential.data.faults import refuse_faults
from synthflow.confidential.data.opt_outs import staying
from synthflow.confidential.data.raw import RawTable, Source
from synthflow.confidential.data.sources import open_source, read_rows
from synthflow.confidential.data.table import Table
from synthflow.confidential.gate import Reading, refuse_broken
from synthflow.confidential.mechanisms.budget import Budget
from synthflow.confidential.oracle import Oracle
from synthflow.confidential.synthesizers.candidates import Candidate
from synthflow.errors import InputError, RunError
from synthflow.ledger import book, opt_outs
from synthflow.ledger.book import Bill
from synthflow.progress import progress
from synthflow.public.accounting import largest_rho
from synthflow.public.night import Night
from synthflow.public.signal import refuse_boundless_noise


@dataclass(frozen=True)
class Tonight:
    reading: Reading
    due: date


def first_night(
    tonight: Tonight, terms: Terms, key: str, mosaic: Candidate, target: str | None
) -> State:
    """Charge for the whole horizon, choose its questions, and plant their trees."""
    purpose = f"release {mosaic.name}, continual over {terms.horizon} nights"
    bill = Bill(terms.schema, (terms.epsilon,), terms.delta, purpose, key)
    refuse_boundless_noise(terms.schema, terms.epsilon, terms.delta)
    book.ensure_affordable(bill)
    opted_out = opt_outs.of(terms.schema)
    source = open_source(tonight.reading.data, terms.schema)
    if tonight.reading.unattended:
        charge = book.charge(bill).charge
        raw = _read_after_charge(source)
    else:
        raw = _read_for_curator(source, terms, tonight.reading)
        charge = book.charge(bill).charge
    arrivals, roll = _arrivals(raw, Roll(), terms, opted_out)
    rho = largest_rho(terms.epsilon, terms.delta) * CHOOSING_SHARE
    with progress("Choosing the horizon's questions", rho) as advance:
        oracle = Oracle(arrivals, Budget(rho, math.inf, advance))
        refuse_broken(oracle.census)
        questions = Questions.choose(oracle, mosaic, target)
    night = Night(first=tonight.due, horizon=terms.horizon, due=tonight.due, closed=book.now())
    return _with_arrivals(State(terms, charge, questions, night, "", roll, ()), arrivals)


def next_night(tonight: Tonight, state: State) -> State:
    """Always repairs: a missing night shows, so no patient's cell may cause one."""
    raw = read_rows(open_source(tonight.reading.data, state.terms.schema), unattended=True)
    arrivals, roll = _arrivals(raw, state.roll, state.terms, opt_outs.of(state.terms.schema))
    night = state.night.model_copy(update={"due": tonight.due, "closed": book.now()})
    earlier = (*state.earlier_seals, state.seal)
    return _with_arrivals(replace(state, night=night, roll=roll, earlier_seals=earlier), arrivals)


def trees_rho(terms: Terms) -> float:
    return largest_rho(terms.epsilon, terms.delta) * (1 - CHOOSING_SHARE)


def _with_arrivals(state: State, arrivals: Table) -> State:
    oracle = RunningOracle(arrivals, trees_rho(state.terms), state.terms.horizon, state.trees)
    state.questions.ask(oracle)
    return replace(state, trees=tuple(oracle.trees), seal=secrets.token_hex(16))


def _arrivals(
    raw: RawTable, roll: Roll, terms: Terms, opted_out: frozenset[str]
) -> tuple[Table, Roll]:
    eligible = staying(raw, terms.schema, opted_out)
    arrives, roll = roll.call(raw, terms.schema, terms.row_id, eligible)
    return Table.typed(raw, terms.schema).where(arrives), roll


def _read_for_curator(source: Source, terms: Terms, reading: Reading) -> RawTable:
    raw = read_rows(source)
    refuse_faults(source.name, raw, Table.typed(raw, terms.schema), reading.on_invalid)
    if reading.on_invalid == "stop" and lacks_ids(raw, terms.row_id):
        raise InputError(
            f"{source.name}: column '{terms.row_id}' has empty cells, but every row needs its id. "
            "Fill them, or leave those rows out with `on_invalid: repair`."
        )
    return raw


def _read_after_charge(source: Source) -> RawTable:
    try:
        return read_rows(source, unattended=True)
    except InputError as error:
        raise RunError(*error.args, "The charge stands.") from None
