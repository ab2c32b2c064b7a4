"""A private PostgreSQL on loopback."""

import itertools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.rigs.outside import free_port

PASSWORD = "correct-horse-staple"


class Postgresql:
    def __init__(self):
        found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
        if found is None:
            pytest.skip("needs PostgreSQL")
        self.programs = Path(found).resolve().parent
        self.folder, self.port = Path(tempfile.mkdtemp(prefix="spamd-postgresql-")), free_port()
        self.user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        self._names = (f"site{number}" for number in itertools.count())

    def _run(self, program, *arguments):
        environment = {
            "PGPASSWORD": PASSWORD,
            "PGHOST": "127.0.0.1",
            "PGPORT": str(self.port),
            "PGUSER": "spamd",
        }
        command = [self.programs / program, *arguments]
        subprocess.run(
            command, user=self.user, cwd=self.folder, env=environment, check=True, capture_output=True
        )

    def __enter__(self):
        (self.folder / "password").write_text(PASSWORD)
        if self.user:
            shutil.chown(self.folder, self.user)
        self._run(
            "initdb", "-Ddata", "-Uspamd", "--pwfile=password", "-Ascram-sha-256", "-EUTF8", "--no-sync"
        )
        self.start()
        return self

    def __exit__(self, *_):
        self.crash()
        shutil.rmtree(self.folder)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder} -c max_connections=300"
        self._run("pg_ctl", "-Ddata", "-llog", "-w", "-o", options, "start")

    def crash(self):
        self._run("pg_ctl", "-Ddata", "-w", "-mimmediate", "stop")

    @property
    def pid(self):
        return int((self.folder / "data/postmaster.pid").read_text().split()[0])

    def new_database(self):
        name = next(self._names)
        self._run("createdb", name)
        return f"postgresql+psycopg://spamd:{PASSWORD}@127.0.0.1:{self.port}/{name}"
