import logging
import signal
import sys
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from synthflow.cli import main
from tests import tables
from tests.studies import inline, odd  # noqa: F401 (fixtures)

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Every test has a ledger of its own."""
    folder = tmp_path_factory.mktemp("state") / "home"
    monkeypatch.setenv("SYNTHFLOW_HOME", str(folder))
    return folder


@pytest.fixture
def clinic(tmp_path):
    """A table, its schema and a job, as files."""
    return tables.write_clinic(tmp_path)


class Ran(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(monkeypatch, capfd):
    """Runs a command in this process. An exception that would be a traceback fails the test."""
    log = logging.getLogger("synthflow")
    monkeypatch.setattr(log, "handlers", [])
    monkeypatch.setattr(log, "propagate", True)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["synthflow", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return Ran(ended.value.code or 0, *capfd.readouterr())

    on_sigterm = signal.getsignal(signal.SIGTERM)
    yield run
    signal.signal(signal.SIGTERM, on_sigterm)
