"""A SQL query's result. A driver's message may quote a password or a cell, so none is shown."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa

from synthflow.confidential.data.headers import Wanted
from synthflow.confidential.data.limits import SizeLimit
from synthflow.confidential.data.raw import RawTable, Source, text_column
from synthflow.errors import InputError
from synthflow.public.job import Query

BATCH_ROWS = 20_000
CONNECT_SECONDS = 30


class QueryResult(Source):
    """Opening it tests the connection. The query runs only when the rows are read."""

    def __init__(self, query: Query, wanted: Wanted) -> None:
        self.name, self._query, self._wanted = f"The query on ${query.url_env}", query, wanted
        self._database = _database(query.url_env)
        try:
            with self._database.cursor():
                return
        except self._database.errors():
            raise InputError(
                f"Cannot connect to the database in ${query.url_env}. "
                "Check the URL's host or file, user and password."
            ) from None

    def read(self, limit: SizeLimit) -> RawTable:
        try:
            with self._database.cursor() as cursor:
                cursor.execute(self._query.query)
                return self._fetch(cursor, limit)
        except self._database.errors() as error:
            kind = type(error).__name__
        raise InputError(
            f"{self.name} failed ({kind}). It must be one SELECT statement. The database's "
            "message may quote a row, so run the query in its own client to see it."
        )

    def _fetch(self, cursor: Any, limit: SizeLimit) -> RawTable:
        places = self._wanted.places([column[0] for column in cursor.description or ()], self.name)
        chunks: dict[str, list[pa.Array]] = {name: [] for name in places}
        rows = size = 0
        while batch := cursor.fetchmany(BATCH_ROWS):
            for name, place in places.items():
                cells = text_column(row[place] for row in batch)
                chunks[name] += cells.chunks
                size += cells.nbytes
            rows += len(batch)
            limit.enforce(self.name, rows, size)
        return RawTable({k: pa.chunked_array(v, pa.large_string()) for k, v in chunks.items()})


class _SQLite:
    def __init__(self, path: str) -> None:
        self._uri = f"{Path(path).absolute().as_uri()}?mode=ro"

    def errors(self) -> type[Exception]:
        return sqlite3.Error

    @contextmanager
    def cursor(self) -> Iterator[Any]:
        with closing(sqlite3.connect(self._uri, uri=True)) as connection:
            connection.text_factory = bytes  # one cell that is not UTF-8 would fail the query
            connection.execute("PRAGMA schema_version")  # fails unless the file is a database
            yield connection.cursor()


class _PostgreSQL:
    def __init__(self, address: str) -> None:
        self._url = f"postgresql://{address}"

    def errors(self) -> tuple[type[Exception], ...]:
        import psycopg

        return psycopg.Error, UnicodeError

    @contextmanager
    def cursor(self) -> Iterator[Any]:
        import psycopg

        class TextLoader(psycopg.adapt.Loader):
            def load(self, data: Any) -> str:
                return str(data, encoding, errors="replace")  # one odd byte must not fail it

        with psycopg.connect(self._url, connect_timeout=CONNECT_SECONDS) as link:
            # An SQL_ASCII database passes on whatever bytes it was given.
            encoding = link.info.encoding.replace("ascii", "utf-8")
            # Every type comes as text: one date such as `infinity` would fail its conversion.
            link.adapters.register_loader(0, TextLoader)
            for kind in link.adapters.types:
                link.adapters.register_loader(kind.oid, TextLoader)
                link.adapters.register_loader(kind.array_oid, TextLoader)
            link.read_only = True
            link.execute("SET DateStyle = ISO")
            with link.cursor("synthflow") as on_the_server:
                yield on_the_server


def _database(variable: str) -> _SQLite | _PostgreSQL:
    if not (url := os.environ.get(variable, "").strip()):
        raise InputError(f"${variable} is not set. Set it to the database's URL.")
    scheme, _, address = url.partition("://")
    match scheme.partition("+")[0]:
        case "sqlite" if address.startswith("/"):
            return _SQLite(address[1:])
        case "postgres" | "postgresql":
            return _PostgreSQL(address)
    raise InputError(
        f"${variable} is no URL that synthflow reads. "
        "Write `postgresql://USER:PASSWORD@HOST/DATABASE` or `sqlite:///PATH`."
    )
