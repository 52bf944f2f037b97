"""One real Prefect server for these tests.

Prefect reads its settings as it is imported, so tests import it, and `synthflow.flows`, only
once they hold the `prefect` fixture.
"""

import os
from dataclasses import dataclass
from pathlib import Path

import httpx
import pytest


@dataclass(frozen=True)
class Server:
    url: str
    password: str
    folder: Path
    """Holds the server's database and PREFECT_HOME."""

    @property
    def environment(self):
        """What another process needs to use this server."""
        return os.environ | {"PREFECT_API_URL": self.url, "PREFECT_API_AUTH_STRING": self.password}

    def post(self, path, **body):
        auth = tuple(self.password.split(":"))
        reply = httpx.post(self.url + path, json=body, auth=auth, trust_env=False, timeout=60)
        return reply.raise_for_status().json()

    def logs(self, run_id):
        from prefect.logging.handlers import APILogWorker

        APILogWorker.drain_all()
        found = self.post("/logs/filter", logs={"flow_run_id": {"any_": [str(run_id)]}})
        return "\n".join(log["message"] for log in found)

    def stored_bytes(self):
        return b"".join(path.read_bytes() for path in self.folder.rglob("*") if path.is_file())


@pytest.fixture(scope="session")
def prefect(tmp_path_factory):
    """The product's own temporary server, away from the user's Prefect settings."""
    folder = tmp_path_factory.mktemp("prefect")
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("PREFECT_")]:
            patch.delenv(name)
        patch.setenv("PREFECT_HOME", str(folder))
        patch.setenv("PREFECT_SERVER_ANALYTICS_ENABLED", "false")
        patch.setenv("SYNTHFLOW_HOME", str(folder))

        from synthflow.flows.server import prefect_server, settings

        assert settings.PREFECT_HOME.value() == folder, "Prefect was imported before this fixture"
        with prefect_server():
            url, password = settings.PREFECT_API_URL, settings.PREFECT_API_AUTH_STRING
            yield Server(url.value(), password.value(), folder)
