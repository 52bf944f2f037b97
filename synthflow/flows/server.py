"""A Prefect server on loopback, behind a password, where the user has none."""

import os
import secrets
import shlex
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx
from prefect import settings

from synthflow.errors import InputError, RunError
from synthflow.ledger.home import home
from synthflow.public.folders import new_file

HOST = "127.0.0.1"
START_SECONDS = 120
STOP_SECONDS = 10


@contextmanager
def prefect_server(
    port: int = 0, with_ui: bool = False
) -> Iterator[subprocess.Popen[bytes] | None]:
    """Use the server at `PREFECT_API_URL`, or else start one. Port 0 takes any that is free."""
    if settings.PREFECT_API_URL.value():
        yield None
        return
    os.environ.update(_bypassing_proxies())
    with (
        _listening(port) as door,
        settings.temporary_settings(_settings(door.getsockname()[1], with_ui)),
    ):
        server = _start(door)
        try:
            _wait_until_healthy()
            try:
                yield server
            finally:
                _flush()
        finally:
            _stop(server)


def write_access_file() -> Path:
    """How other shells reach the server. A password that was printed would stay in a journal."""
    path = home() / "prefect.env"
    wanted = (settings.PREFECT_API_URL, settings.PREFECT_API_AUTH_STRING)
    with new_file(path, mode=0o600) as staged:
        values = {each.name: each.value() for each in wanted} | _bypassing_proxies()
        staged.write_text("".join(f"export {k}={shlex.quote(v)}\n" for k, v in values.items()))
    return path


def _bypassing_proxies() -> dict[str, str]:
    """Prefect's client would send the password for a server on loopback to any `http_proxy`."""
    listed = os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or HOST
    hosts = ",".join(dict.fromkeys([*listed.split(","), HOST]))
    return {"no_proxy": hosts, "NO_PROXY": hosts}


def _listening(port: int) -> socket.socket:
    """The port is ours from here on, so no other program can be sent the password."""
    try:
        return socket.create_server((HOST, port))
    except (OSError, OverflowError):
        raise InputError(
            f"Cannot listen on port {port}. Choose another with --port, or set PREFECT_API_URL "
            "to use a Prefect server that is running."
        ) from None


def _settings(port: int, with_ui: bool) -> dict[Any, Any]:
    address, password = f"http://{HOST}:{port}", f"synthflow:{secrets.token_urlsafe()}"
    return {
        settings.PREFECT_API_URL: f"{address}/api",
        settings.PREFECT_API_AUTH_STRING: password,
        settings.PREFECT_SERVER_API_AUTH_STRING: password,
        settings.PREFECT_SERVER_CORS_ALLOWED_ORIGINS: address,
        settings.PREFECT_SERVER_DATABASE_CONNECTION_URL: f"sqlite+aiosqlite:///{home()}/prefect.db",
        settings.PREFECT_UI_ENABLED: with_ui,
        settings.PREFECT_UI_API_URL: f"{address}/api",
        settings.PREFECT_UI_STATIC_DIRECTORY: str(home() / "prefect-ui"),
    }


def _start(door: socket.socket) -> subprocess.Popen[bytes]:
    """A full server: Prefect's temporary one has no scheduler, and runs no automations."""
    command = [sys.executable, "-m", "uvicorn", "--factory", "prefect.server.api.server:create_app"]
    command += ["--fd", str(door.fileno()), "--log-level", "error", "--lifespan", "on"]
    chosen = settings.get_current_settings().to_environment_variables(exclude_unset=True)
    with door:  # with our copy closed, a server that dies refuses requests at once
        return subprocess.Popen(
            command,
            env=os.environ | chosen,
            pass_fds=[door.fileno()],
            process_group=0,  # so that it outlasts a Ctrl-C, and hears how the runs ended
        )


def _wait_until_healthy() -> None:
    """The request waits at the open port until the server takes it."""
    url = f"{settings.PREFECT_API_URL.value()}/health"
    try:
        httpx.get(url, timeout=START_SECONDS).raise_for_status()
    except httpx.HTTPError as error:
        cure = "Try again, or set PREFECT_API_URL to a server that is running."
        raise RunError(f"Prefect's server did not start: {error}", cure) from None


def _flush() -> None:
    """Send the logs and events that are still queued, while the server is there to take them."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    APILogWorker.drain_all()
    EventsWorker.drain_all()


def _stop(server: subprocess.Popen[bytes]) -> None:
    server.terminate()
    try:
        server.wait(STOP_SECONDS)
    except subprocess.TimeoutExpired:
        server.kill()
        server.wait()
