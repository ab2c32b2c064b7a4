"""What the unit's sandbox shows of /home, laid out in a mount namespace as systemd.exec(5) describes."""

import re
import shutil
import subprocess
import sys

import psycopg
import trustme

from tests.rigs.outside import PROJECT, eventually, program
from tests.rigs.postgresql import Postgresql

HOME_MODES = {"yes": "000", "tmpfs": "755"}
CONNECT = """
import os, pwd, sys, psycopg
os.setuid(pwd.getpwnam("nobody").pw_uid)
print(psycopg.connect(sys.argv[1], sslmode="require").pgconn.ssl_in_use)
"""


def test_postgresql_can_be_reached_over_tls_from_the_sandbox():
    unshare = program("unshare", root=True)
    [setting] = re.findall(r"^ProtectHome=(.*)", (PROJECT / "systemd/spamd-filter.service").read_text(), re.M)
    with Postgresql() as server:
        url, pem = server.new_database().replace("+psycopg", ""), server.folder / "server.pem"
        trustme.CA().issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
        shutil.chown(pem, server.user)
        pem.chmod(0o600)
        with psycopg.connect(url, autocommit=True) as admin:
            for name, value in (("ssl_cert_file", pem), ("ssl_key_file", pem), ("ssl", "on")):
                admin.execute(f"ALTER SYSTEM SET {name} = '{value}'")
            admin.execute("SELECT pg_reload_conf()")
            eventually(lambda: admin.execute("SHOW ssl").fetchone() == ("on",))

        def connect(protect_home):
            # /mnt stands in for /home, which may hold this checkout.
            mount = f'mount -t tmpfs -o ro,mode={HOME_MODES[protect_home]} tmpfs /mnt && exec "$@"'
            python = ["env", "HOME=/mnt/spamd-filter", sys.executable, "-c", CONNECT, url]
            command = [unshare, "--mount", "sh", "-c", mount, "sh", *python]
            return subprocess.run(command, capture_output=True, text=True)

        assert 'postgresql.crt": Permission denied' in connect("yes").stderr
        assert connect(setting).stdout == "True\n"
