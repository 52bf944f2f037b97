import pytest
from hypothesis import HealthCheck, settings

from tests import tables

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
