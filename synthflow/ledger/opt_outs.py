"""The patients of an account who opted out. Their ids are the ledger's one confidential part."""

from collections.abc import Iterable
from pathlib import Path

import sqlalchemy as sql

from synthflow.errors import InputError
from synthflow.ledger import book
from synthflow.ledger.database import transaction
from synthflow.ledger.tables import opt_outs
from synthflow.public.schema import Schema
from synthflow.public.text import decode


def listed_in(file: Path) -> list[str]:
    try:
        return decode(file.read_bytes()).splitlines()
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}. Check the path.") from None


def add(name: str, patients: Iterable[str]) -> None:
    ids = {patient.strip() for patient in patients} - {""}
    if not ids:
        raise InputError("There is no id to add. Give one patient's id on each line.")
    with transaction() as connection:
        account = book.existing(connection, name)
        if account.unit == "row":
            raise _without_ids(account.name)
        for patient in ids - _stored(connection, account.name):
            connection.execute(opt_outs.insert(), {"account": account.name, "patient": patient})


def of(schema: Schema) -> frozenset[str]:
    """The ids that every run on this schema's account must leave out."""
    with transaction() as connection:
        account = book.find(connection, schema.name)
        ids = _stored(connection, account.name) if account else frozenset()
    if ids and schema.patient is None:
        raise _without_ids(schema.name)
    return ids


def _stored(connection: sql.Connection, account: str) -> frozenset[str]:
    query = sql.select(opt_outs.c.patient).where(opt_outs.c.account == account)
    return frozenset(connection.scalars(query))


def _without_ids(account: str) -> InputError:
    return InputError(
        f"Opt-outs need patients' ids, but the unit of '{account}' is `row`. Remove those "
        "patients' rows at the table's source, or name a patient column in a new account's unit."
    )
