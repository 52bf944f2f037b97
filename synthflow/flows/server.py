"""A Prefect server for one command, where the user has none."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from prefect import settings
from prefect.server.api.server import SubprocessASGIServer

from synthflow.errors import RunError
from synthflow.ledger.home import home

START_SECONDS = 120


@contextmanager
def prefect_server() -> Iterator[None]:
    """Use the server at `PREFECT_API_URL`, or else start one on loopback behind a password."""
    if settings.PREFECT_API_URL.value():
        yield
        return
    password = f"synthflow:{secrets.token_urlsafe()}"
    protected: dict[Any, str] = {
        settings.PREFECT_SERVER_API_AUTH_STRING: password,
        settings.PREFECT_API_AUTH_STRING: password,
        settings.PREFECT_SERVER_CORS_ALLOWED_ORIGINS: "http://127.0.0.1",
        settings.PREFECT_SERVER_DATABASE_CONNECTION_URL: f"sqlite+aiosqlite:///{home()}/prefect.db",
    }
    with settings.temporary_settings(protected):
        server = SubprocessASGIServer()
        try:
            _start(server)
            with settings.temporary_settings({settings.PREFECT_API_URL: server.api_url}):
                try:
                    yield
                finally:
                    _flush()
        finally:
            server.stop()


def _start(server: SubprocessASGIServer) -> None:
    try:
        server.start(timeout=START_SECONDS)
    except RuntimeError as error:
        cure = "Try again, or set PREFECT_API_URL to a server that is running."
        raise RunError(f"Prefect's server did not start: {error}", cure) from None


def _flush() -> None:
    """Send the logs and events that are still queued, while the server is there to take them."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    APILogWorker.drain_all()
    EventsWorker.drain_all()
