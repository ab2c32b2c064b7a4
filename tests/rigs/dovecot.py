"""A private Dovecot with LMTP, IMAP and Sieve on loopback, that runs the snippets in config/dovecot/."""

import contextlib
import imaplib
import subprocess

from tests.rigs.letters import COLLEAGUE, USER
from tests.rigs.outside import PROJECT, eventually, free_port, program
from tests.rigs.postfix import PASSWORD
from tests.rigs.snippets import snippet, take

CONFIG = """
protocols = imap lmtp
base_dir = {folder}/run
state_dir = {folder}/run
log_path = {folder}/dovecot.log
hostname = mx.example.com
listen = 127.0.0.1
ssl = no
recipient_delimiter = +
mail_location = maildir:~/Maildir
passdb {{
  driver = passwd-file
  args = {folder}/passwords
}}
userdb {{
  driver = static
  args = uid=65534 gid=65534 home={folder}/home/%n
}}
service imap-login {{
  inet_listener imap {{
    port = {port}
  }}
  inet_listener imaps {{
    port = 0
  }}
}}
"""


class Dovecot:
    """`folder` must be open to other users. `command` is the `spamd` that Sieve may run."""

    def __init__(self, folder, command, replace):
        self._dovecot = program("dovecot", root=True)
        self.folder, self.port = folder / "dovecot", free_port()
        self.lmtp = self.folder / "run/lmtp"
        self._command, self._replace = command, {"/etc/dovecot": self.folder, **replace}

    def __enter__(self):
        for name in ("home", "sieve/bin"):
            (self.folder / name).mkdir(parents=True)
        (self.folder / "home").chmod(0o777)
        (self.folder / "sieve/bin/spamd").symlink_to(self._command)
        (self.folder / "passwords").write_text(
            "".join(f"{x}:{{PLAIN}}{PASSWORD}\n" for x in (USER, COLLEAGUE))
        )
        config = self.folder / "dovecot.conf"
        snippets = (snippet(f"dovecot/{name}.conf", self._replace) for name in ("junk", "imapsieve"))
        config.write_text(CONFIG.format(folder=self.folder, port=self.port) + "".join(snippets))
        for script in (PROJECT / "config/dovecot").glob("*.sieve"):
            (self.folder / "sieve" / script.name).write_text(snippet(f"dovecot/{script.name}", self._replace))
        subprocess.run([program("sievec"), "-c", config, self.folder / "sieve"], check=True)
        self._process = subprocess.Popen([self._dovecot, "-F", "-c", config], start_new_session=True)
        eventually(self._is_up)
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

    def take(self, name="user", mailbox=""):
        return take(self.folder / "home" / name / "Maildir" / (mailbox and f".{mailbox}"))

    def _is_up(self):
        assert self._process.poll() is None, self.log
        with contextlib.suppress(OSError), imaplib.IMAP4("127.0.0.1", self.port, timeout=120):
            return self.lmtp.exists()
