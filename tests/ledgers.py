"""The ledger on each of its databases."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import psycopg
import pytest

PASSWORD = "Quillwort-7731"


@dataclass(frozen=True)
class Cluster:
    folder: Path
    port: int

    def url(self, database):
        return f"postgresql://curator:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def execute(self, statement):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    def run(self, program, *arguments):
        found = shutil.which(program) or max(Path("/usr/lib/postgresql").glob(f"*/bin/{program}"))
        user = "nobody" if os.geteuid() == 0 else None  # the server refuses to run as root
        command = [found, "-D", self.folder / "data", *arguments]
        subprocess.run(command, user=user, cwd=self.folder, check=True, capture_output=True)

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k '' -c fsync=off"
        self.run("pg_ctl", "start", "-o", options, "-l", self.folder / "log")

    def stop(self):
        self.run("pg_ctl", "stop", "-m", "immediate")


@pytest.fixture(scope="session")
def cluster():
    with tempfile.TemporaryDirectory() as folder, socket.create_server(("127.0.0.1", 0)) as probe:
        server = Cluster(Path(folder), probe.getsockname()[1])
        probe.close()
        (server.folder / "password").write_text(PASSWORD)
        if os.geteuid() == 0:
            shutil.chown(folder, "nobody")
        server.run("initdb", "-N", "-Ucurator", "-Ascram-sha-256", "-EUTF8", "--pwfile=password")
        server.start()
        yield server
        server.stop()


@pytest.fixture
def postgres_url(cluster):
    """A new, empty database."""
    name = f"ledger_{secrets.token_hex(4)}"
    cluster.execute(f"CREATE DATABASE {name}")
    return cluster.url(name)


@pytest.fixture
def on_postgres(postgres_url, monkeypatch):
    monkeypatch.setenv("SYNTHFLOW_LEDGER_URL", postgres_url)
    return postgres_url


@pytest.fixture(params=["sqlite", "postgres"])
def either_ledger(request):
    if request.param == "postgres":
        request.getfixturevalue("on_postgres")
