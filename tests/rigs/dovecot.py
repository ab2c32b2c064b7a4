"""A private Dovecot with LMTP, IMAP and Sieve on loopback, set up by the commands of docs/dovecot.md."""

import contextlib
import imaplib
import smtplib
import subprocess

from tests.rigs.dovecot_syntax import dovecot_config
from tests.rigs.letters import USER
from tests.rigs.outside import PROJECT, eventually, free_port, program
from tests.rigs.postfix import PASSWORD
from tests.rigs.snippets import run_shell, shell_blocks, snippet, take

CONFIG = """
protocols = imap lmtp
base_dir = {folder}/run
state_dir = {folder}/run
log_path = {folder}/dovecot.log
hostname = mx.example.com
listen = 127.0.0.1
ssl = no
recipient_delimiter = +
namespace inbox {{
  inbox = yes
  separator = .
}}
service imap-login {{
  inet_listener imap {{
    port = {port}
  }}
  inet_listener imaps {{
    port = 0
  }}
}}
{more}
!include_try conf.d/*.conf
"""


class Dovecot:
    """`folder` must be open to other users. `command` is the `spamd` that Sieve may run.

    `more` is further settings.
    """

    def __init__(self, folder, command, replace, more=""):
        self._dovecot = program("dovecot", root=True)
        self.folder, self.port = folder / "dovecot", free_port()
        self.lmtp = self.folder / "run/lmtp"
        self._replace = {"/etc/dovecot": self.folder, "/usr/bin/spamd-filter": command, **replace}
        self._more = more

    def __enter__(self):
        for name in ("home", "conf.d", "config/dovecot"):
            (self.folder / name).mkdir(parents=True)
        (self.folder / "home").chmod(0o777)
        (self.folder / "passwords").write_text(
            "".join(f"{name}:{{PLAIN}}{PASSWORD}\n" for name in ("user", "colleague"))
        )
        config = self.folder / "dovecot.conf"
        config.write_text(dovecot_config(CONFIG, self.folder, port=self.port, more=self._more))
        self._process = subprocess.Popen([self._dovecot, "-F", "-c", config], start_new_session=True)
        try:
            eventually(self._is_up)
            self._follow_guide(config)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self._process.terminate()
        self._process.wait(60)

    @property
    def log(self):
        path = self.folder / "dovecot.log"
        return path.read_text(errors="replace") if path.exists() else ""

    def imap(self, user=USER):
        client = imaplib.IMAP4("127.0.0.1", self.port, timeout=120)
        client.login(user, PASSWORD)
        return client

    def deliver(self, raw, to=USER):
        with smtplib.LMTP(str(self.lmtp), local_hostname="mx.example.com") as client:
            client.sendmail("sender@example.net", to, raw)

    def take(self, name="user", mailbox=""):
        return take(self.folder / "home" / name / "Maildir" / (mailbox and f".{mailbox}"))

    def _follow_guide(self, config):
        for file in (PROJECT / "config/dovecot").iterdir():
            copy = self.folder / "config/dovecot" / file.name
            copy.write_text(snippet(f"dovecot/{file.name}", self._replace))
        (commands,) = shell_blocks("docs/dovecot.md")
        run_shell(commands, self._replace | {"doveadm": f"doveadm -c {config}"}, cwd=self.folder)
        eventually(lambda: "SIGHUP received" in self.log and self._is_up())

    def _is_up(self):
        assert self._process.poll() is None, self.log
        with contextlib.suppress(OSError, imaplib.IMAP4.abort), imaplib.IMAP4("127.0.0.1", self.port, 120):
            return self.lmtp.exists()
