"""A private Postfix on loopback, with its own folders, that runs the snippets in config/postfix/.

It serves example.com, where user@ and colleague@ exist and can log in (through a private Dovecot).
Mail for example.org and example.net lands in the mailbox "outside", so nothing leaves the machine.
"""

import contextlib
import re
import shutil
import smtplib
import socket
import subprocess
import tempfile
from pathlib import Path

from tests.rigs.dovecot_syntax import dovecot_config
from tests.rigs.letters import USER
from tests.rigs.outside import PROJECT, eventually, free_port, program
from tests.rigs.snippets import swapped, take

SNIPPETS = PROJECT / "config" / "postfix"
PASSWORD = "correct horse"
STRANGER = "awards@example.net"

MAIN = """
compatibility_level = 3.6
queue_directory = {folder}/queue
data_directory = {folder}/data
maillog_file = {folder}/postfix.log
maillog_file_prefixes = {folder}
myhostname = mx.example.com
mydomain = example.com
myorigin = example.com
inet_interfaces = 127.0.0.1
inet_protocols = ipv4
mynetworks =
recipient_delimiter = +
smtpd_peername_lookup = no
smtp_dns_support_level = disabled
smtp_host_lookup = native
smtpd_sasl_type = dovecot
smtpd_sasl_path = private/auth
smtpd_client_connection_count_limit = 0
smtpd_error_sleep_time = 0
in_flow_delay = 0
biff = no
alias_maps =
alias_database =
default_transport = virtual
relay_transport = virtual
virtual_mailbox_base = {folder}/mail
virtual_uid_maps = static:65534
virtual_gid_maps = static:65534
virtual_mailbox_maps = inline:{{@example.org=outside/, @example.net=outside/}}
"""
RECIPIENTS = {
    "virtual": """
mydestination =
virtual_mailbox_domains = example.com
virtual_mailbox_maps = inline:{{@example.org=outside/, @example.net=outside/, user@example.com=user/,
  colleague@example.com=colleague/, postmaster@example.com=postmaster/}}
""",
    "local": """
mydestination = example.com
virtual_mailbox_domains =
local_recipient_maps = $alias_maps
alias_maps = inline:{{user={folder}/mail/user/, colleague={folder}/mail/colleague/,
  postmaster={folder}/mail/postmaster/}}
""",
}
MASTER = """
smtp inet n - n - - smtpd
submission inet n - n - - smtpd -o smtpd_sasl_auth_enable=yes
  -o smtpd_relay_restrictions=permit_sasl_authenticated,reject
pickup unix n - n 60 1 pickup
cleanup unix n - n - 0 cleanup
qmgr unix n - n 300 1 qmgr
tlsmgr unix - - n 1000? 1 tlsmgr
rewrite unix - - n - - trivial-rewrite
bounce unix - - n - 0 bounce
defer unix - - n - 0 bounce
trace unix - - n - 0 bounce
flush unix n - n 1000? 0 flush
proxymap unix - - n - - proxymap
showq unix n - n - - showq
error unix - - n - - error
retry unix - - n - - error
discard unix - - n - - discard
local unix - n n - - local
virtual unix - n n - - virtual
lmtp unix - - n - - lmtp
anvil unix - - n - 1 anvil
scache unix - - n - 1 scache
postlog unix-dgram n - n - 1 postlogd
"""
DOVECOT = """
protocols =
base_dir = {folder}/dovecot
state_dir = {folder}/dovecot
log_path = {folder}/dovecot.log
ssl = no
auth_failure_delay = 0
service auth {{
  unix_listener {folder}/queue/private/auth {{
    mode = 0666
  }}
}}
"""


class Postfix:
    """`with Postfix("after-queue.master.cf", replace={10025: port}) as postfix:`

    Snippets are names in config/postfix/ (or paths) that end in main.cf or master.cf. A later setting
    or service replaces an earlier one. `main` and `master` are further lines, and may use "{folder}".
    `replace` maps a port or a path in the snippets to the test's own, and can be updated until `start`.
    """

    def __init__(self, *snippets, recipients="virtual", main="", master="", replace=()):
        self._postfix, self._dovecot = program("postfix", root=True), program("dovecot", root=True)
        self.folder = Path(tempfile.mkdtemp(prefix="postfix-"))  # pytest's own is closed to other users
        self.folder.chmod(0o755)
        self.config = self.folder / "etc"
        self.smtp, self.submission = free_port(), free_port()
        self.replace = {10026: free_port(), 10028: free_port(), **dict(replace)}
        self._snippets = [SNIPPETS / name for name in snippets]
        self._main = (MAIN + RECIPIENTS[recipients]).format(folder=self.folder), main
        self._master = MASTER, master
        self._processes = []

    def behind(self, daemon):
        """Connects a `Daemon`, not yet started, to the ports that the snippets name."""
        self.replace |= {10025: daemon.inbound, 10027: daemon.outbound}
        daemon.configure(
            inbound={"relay": f"smtp://127.0.0.1:{self.replace[10026]}"},
            outbound={"relay": f"smtp://127.0.0.1:{self.replace[10028]}"},
        )
        return self

    def start(self):
        for name in ("etc", "queue", "mail"):
            (self.folder / name).mkdir(0o755)
        (self.folder / "mail").chmod(0o777)
        (self.config / "main.cf").write_text(self._merged("main.cf", self._main, r"[^\s=]+"))
        services = self._merged("master.cf", self._master, r"\S+\s+\S+")
        for name, port in (("smtp", self.smtp), ("submission", self.submission)):
            services = re.sub(rf"^{name}(?=\s+inet)", f"127.0.0.1:{port}", services, flags=re.M)
        (self.config / "master.cf").write_text(services)
        (self.folder / "passwords").write_text(
            "".join(f"{name}:{{PLAIN}}{PASSWORD}\n" for name in ("user", "colleague"))
        )
        (self.folder / "dovecot.conf").write_text(dovecot_config(DOVECOT, self.folder))
        self.run("postfix", "post-install", "create-missing")
        master = Path(self.run("postconf", "-h", "daemon_directory").strip(), "master")
        for command in (
            [self._dovecot, "-F", "-c", self.folder / "dovecot.conf"],
            [master, "-c", self.config],
        ):
            self._processes.append(subprocess.Popen(command, start_new_session=True))
        eventually(self._is_up)
        return self

    def stop(self):
        for process in self._processes:
            process.terminate()
        for process in self._processes:
            process.wait(60)
        shutil.rmtree(self.folder, ignore_errors=True)

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.stop()
            raise

    def __exit__(self, *_):
        self.stop()

    def run(self, name, *words):
        """One of Postfix's commands, on this instance."""
        done = subprocess.run([program(name), "-c", self.config, *words], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr + self.log
        return done.stdout + done.stderr

    @property
    def log(self):
        path = self.folder / "postfix.log"
        return path.read_text(errors="replace") if path.exists() else ""

    def send(self, raw, sender=STRANGER, to=(USER,), options=(), port=None):
        """From outside, on port 25. Returns the first refusal, or the reply to the dot, as (code, text)."""
        with self._client(port or self.smtp) as client:
            return _transact(client, raw, sender, to, options)

    def submit(self, raw, sender=USER, to=("spam@example.com",), login=USER, options=()):
        """From a user, on port 587."""
        with self._client(self.submission) as client:
            if login:
                client.login(login, PASSWORD)
            return _transact(client, raw, sender, to, options)

    def sendmail(self, raw, sender=USER, to=("spam@example.com",)):
        command = [program("sendmail"), "-C", self.config, "-i", "-f", sender, "--", *to]
        subprocess.run(command, input=raw.replace(b"\r\n", b"\n"), check=True)

    def mailbox(self, name="user"):
        """Its messages, oldest first. Postfix stores them with LF line ends."""
        files = sorted(self.folder.glob(f"mail/{name}/new/*"), key=lambda file: file.stat().st_mtime_ns)
        return [file.read_bytes() for file in files]

    def take(self, name="user"):
        """Waits for one message, and removes it from the mailbox."""
        return take(self.folder / "mail" / name)

    def queued(self):
        return self.run("postqueue", "-j").splitlines()

    def settle(self):
        """Waits until the queue is empty, twice in a row since a listing can miss a message that moves."""
        eventually(lambda: not self.queued() and not self.queued())

    def _merged(self, kind, own, key):
        snippets = [path.read_text() for path in self._snippets if path.name.endswith(kind)]
        text = "\n".join([*snippets, own[1].replace("{folder}", str(self.folder))])
        text = swapped(text, self.replace)
        entries = re.findall(r"^[^#\s].*\n(?:[ \t].*\n)*", f"{own[0]}\n{text}\n", re.M)
        return "".join({tuple(re.match(key, entry)[0].split()): entry for entry in entries}.values())

    def _is_up(self):
        assert all(process.poll() is None for process in self._processes), self.log
        assert "fatal:" not in self.log, self.log
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", self.smtp), 5) as probe:
            return probe.recv(3) == b"220" and (self.folder / "queue/private/auth").exists()

    def _client(self, port):
        return smtplib.SMTP("127.0.0.1", port, local_hostname="client.example.net", timeout=120)


def _transact(client, raw, sender, recipients, options):
    client.ehlo_or_helo_if_needed()
    code, text = client.mail(sender, options)
    for recipient in recipients:
        if code < 400:
            code, text = client.rcpt(recipient)
    if code < 400:
        try:
            code, text = client.data(raw)
        except smtplib.SMTPDataError as refusal:
            code, text = refusal.smtp_code, refusal.smtp_error
    return code, text.decode()
