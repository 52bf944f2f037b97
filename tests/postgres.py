"""A real PostgreSQL server, on a socket in a temporary folder."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

PASSWORD = "s3cret-Xylophone"


@pytest.fixture(scope="session")
def postgres_url():
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=0
    )
    if not found:
        pytest.skip("PostgreSQL's server is not installed")
    user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root

    with tempfile.TemporaryDirectory() as folder:

        def run(program, *arguments):
            command = [Path(found).with_name(program), "--pgdata", "data", *arguments]
            subprocess.run(command, check=True, cwd=folder, user=user, stdout=subprocess.DEVNULL)

        if user:
            shutil.chown(folder, user)
        Path(folder, "password").write_text(PASSWORD)
        Path(folder, "password").chmod(0o644)
        login = ["--username=curator", "--pwfile=password", "--auth=scram-sha-256"]
        run("initdb", *login, "--encoding=UTF8", "--locale=C", "--no-sync")
        settings = f"-c listen_addresses='' -k {folder} -p 5432 -F"
        run("pg_ctl", "start", "--log=log", "--options", settings)
        try:
            yield f"postgresql://curator:{PASSWORD}@/postgres?host={folder}&port=5432"
        finally:
            run("pg_ctl", "stop", "--mode=immediate")
