"""A private Exim on loopback that runs the snippets in config/exim/. `.ci/exim` unpacks the program.

It serves example.com, where user@ and colleague@ exist and can log in. Mail for other domains lands
in the mailbox "outside", so nothing leaves the machine.
"""

import contextlib
import os
import shutil
import smtplib
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.rigs.letters import USER
from tests.rigs.outside import PROJECT, eventually, free_port
from tests.rigs.postfix import PASSWORD, STRANGER, _transact
from tests.rigs.snippets import swapped, take

PROGRAM = PROJECT / ".run/exim/usr/sbin/exim4"

CONFIG = """
primary_hostname = mx.example.com
qualify_domain = example.com
domainlist local_domains = example.com
exim_path = FOLDER/exim
spool_directory = FOLDER/spool
log_file_path = FOLDER/spool/%slog
local_interfaces = 127.0.0.1
daemon_smtp_ports = PORT
deliver_drop_privilege
keep_environment =
tls_advertise_hosts =
acl_smtp_rcpt = check_rcpt
acl_smtp_data = check_data
.include FOLDER/main.conf

begin acl
check_rcpt:
  # It would ask the machine's resolver.
  warn control = dkim_disable_verify
.include FOLDER/acl-rcpt.conf
  require verify = recipient
  accept  authenticated = *
  accept  domains = +local_domains
check_data:
DATA_ACL
.include FOLDER/acl-data.conf
  accept

begin routers
.include FOLDER/router.conf
users:
  driver = accept
  domains = +local_domains
  local_parts = user : colleague : postmaster
  address_data = $local_part_data
  transport = maildir
outside:
  driver = accept
  domains = ! +local_domains
  address_data = outside
  transport = maildir

begin transports
.include FOLDER/transport.conf
maildir:
  driver = appendfile
  directory = FOLDER/mail/$address_data
  maildir_format

begin retry
* * F,1h,10m

begin authenticators
plain:
  driver = plaintext
  public_name = PLAIN
  server_prompts = :
  server_condition = ${if eq{$auth3}{PASSWORD}}
  server_set_id = $auth2
"""


class Exim:
    """`replace` maps a port in the snippets to the test's own. `data_acl` runs before ours."""

    def __init__(self, replace, data_acl=""):
        if not PROGRAM.exists() or os.geteuid() != 0:
            pytest.skip("needs root, and the Exim that .ci/exim unpacks")
        self.port, self._replace, self._data_acl = free_port(), replace, data_acl

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="exim-"))  # pytest's own is closed to other users
        self.folder.chmod(0o755)
        shutil.copy(PROGRAM, self.folder / "exim")
        for name in ("spool", "mail"):
            (self.folder / name).mkdir()
            shutil.chown(self.folder / name, "Debian-exim", "Debian-exim")
        for snippet in (PROJECT / "config/exim").glob("*.conf"):
            (self.folder / snippet.name).write_text(swapped(snippet.read_text(), self._replace))
        config = self.folder / "exim.conf"
        own = {"FOLDER": self.folder, "PORT": self.port, "PASSWORD": PASSWORD, "DATA_ACL": self._data_acl}
        config.write_text(swapped(CONFIG, own))
        self._process = subprocess.Popen([self.folder / "exim", "-C", config, "-bdf"])
        eventually(self._is_up)
        return self

    def __exit__(self, *_):
        self._process.terminate()
        self._process.wait(60)
        shutil.rmtree(self.folder, ignore_errors=True)

    @property
    def log(self):
        return "".join(
            path.read_text(errors="replace") for path in self.folder.glob("spool/*log") if path.is_file()
        )

    def send(self, raw, sender=STRANGER, to=(USER,), login=None):
        """The first refusal, or the reply to the dot, as (code, text)."""
        with smtplib.SMTP("127.0.0.1", self.port, local_hostname="client.example.net", timeout=120) as client:
            if login:
                client.login(login, PASSWORD)
            return _transact(client, raw, sender, to, ())

    def take(self, name="user"):
        return take(self.folder / "mail" / name)

    def _is_up(self):
        assert self._process.poll() is None, self.log
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", self.port)) as probe:
            return probe.recv(3) == b"220"
