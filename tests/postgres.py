"""A real PostgreSQL server, on a socket in a temporary folder."""

import os
import secrets
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import psycopg
import pytest

PASSWORD = "s3cret-Xylophone"
USER = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root


@dataclass(frozen=True)
class Cluster:
    programs: Path
    folder: str

    def url(self, database):
        return f"postgresql://curator:{PASSWORD}@/{database}?host={self.folder}&port=5432"

    def execute(self, statement):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    def run(self, program, *arguments):
        command = [self.programs / program, "--pgdata", "data", *arguments]
        subprocess.run(command, check=True, cwd=self.folder, user=USER, stdout=subprocess.DEVNULL)

    def start(self):
        settings = f"-c listen_addresses='' -k {self.folder} -p 5432 -F"
        self.run("pg_ctl", "start", "--log=log", "--options", settings)

    def stop(self):
        self.run("pg_ctl", "stop", "--mode=immediate")


@pytest.fixture(scope="session")
def cluster():
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=0
    )
    if not found:
        pytest.skip("PostgreSQL's server is not installed")

    with tempfile.TemporaryDirectory() as folder:
        server = Cluster(Path(found).parent, folder)
        if USER:
            shutil.chown(folder, USER)
        Path(folder, "password").write_text(PASSWORD)
        Path(folder, "password").chmod(0o644)
        login = ["--username=curator", "--pwfile=password", "--auth=scram-sha-256"]
        server.run("initdb", *login, "--encoding=UTF8", "--locale=C", "--no-sync")
        server.start()
        try:
            yield server
        finally:
            server.stop()


@pytest.fixture
def postgres_url(cluster):
    """A new, empty database."""
    name = f"test_{secrets.token_hex(4)}"
    cluster.execute(f"CREATE DATABASE {name}")
    return cluster.url(name)


@pytest.fixture
def on_postgres(postgres_url, monkeypatch):
    """The test's ledger is on PostgreSQL."""
    monkeypatch.setenv("SYNTHFLOW_LEDGER_URL", postgres_url)
    return postgres_url


@pytest.fixture(params=["sqlite", "postgres"])
def either_ledger(request):
    if request.param == "postgres":
        request.getfixturevalue("on_postgres")
