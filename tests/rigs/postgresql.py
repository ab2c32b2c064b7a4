"""A private PostgreSQL on loopback."""

import contextlib
import itertools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.rigs.outside import eventually, free_port, program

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

    @contextlib.contextmanager
    def losing_writes(self):
        """Ends as a failover does to a standby that has had nothing since the block began."""
        self._run("pg_basebackup", "-Dstandby", "--checkpoint=fast", "--no-sync")
        yield
        self.crash()
        shutil.rmtree(self.folder / "data")
        (self.folder / "standby").rename(self.folder / "data")
        self.start()

    @contextlib.contextmanager
    def pooled(self, mode):
        """The URL of a new database, behind PgBouncer."""
        url, port, folder = self.new_database(), free_port(), self.folder
        (folder / "users").write_text(f'"spamd" "{PASSWORD}"\n')
        (folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={self.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            f"auth_type = scram-sha-256\nauth_file = users\npool_mode = {mode}\nlogfile = {port}.log\n"
            "server_round_robin = 1\n"
        )
        command, log = [program("pgbouncer"), "--quiet", "pgbouncer.ini"], folder / f"{port}.log"
        with subprocess.Popen(command, user=self.user, cwd=folder) as pooler:
            try:
                eventually(lambda: log.exists() and "process up" in log.read_text())
                yield url.replace(f":{self.port}/", f":{port}/")
            finally:
                pooler.terminate()

    @property
    def pid(self):
        return int((self.folder / "data/postmaster.pid").read_text().split()[0])

    def new_database(self):
        name = next(self._names)
        self._run("createdb", name)
        return f"postgresql+psycopg://spamd:{PASSWORD}@127.0.0.1:{self.port}/{name}"
