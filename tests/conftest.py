import logging
import signal
import sys
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

from synthflow.cli import main
from synthflow.confidential.mechanisms import noise
from tests import tables
from tests.learning import inline_sites  # noqa: F401
from tests.postgres import cluster, either_ledger, on_postgres, postgres_url  # noqa: F401
from tests.studies import inline, odd  # noqa: F401 (fixtures)

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--faults", type=int, default=12, help="how often each fault strikes a release"
    )


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Every test has a ledger of its own."""
    folder = tmp_path_factory.mktemp("state") / "home"
    monkeypatch.setenv("SYNTHFLOW_HOME", str(folder))
    monkeypatch.delenv("SYNTHFLOW_LEDGER_URL", raising=False)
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


@pytest.fixture
def seeded_noise(monkeypatch):
    """Noise of the right size that is the same on every run, for tests of accuracy."""
    rng = np.random.default_rng(0)

    def add_gaussian(values, sigma):
        return values + np.rint(rng.normal(0, sigma, values.shape)).astype(np.int64)

    def choose(scores, temperature):
        return int(np.argmax(scores + rng.gumbel(0, temperature, len(scores))))

    monkeypatch.setattr(noise, "add_discrete_gaussian", add_gaussian)
    monkeypatch.setattr(noise, "softmax_choice", choose)
    monkeypatch.setattr(noise, "uniforms", rng.random)
    monkeypatch.setattr(noise, "public_generator", lambda: rng)
