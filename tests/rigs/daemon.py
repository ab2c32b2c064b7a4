"""`spamd serve` as a real process on loopback, and the other commands beside it."""

import json
import smtplib
import subprocess
import sys
from pathlib import Path

import yaml

from tests.rigs import letters
from tests.rigs.letters import USER
from tests.rigs.outside import eventually, free_port


class Daemon:
    """`with Daemon(tmp_path, workers=2) as daemon:`. Both listeners relay to Maildirs by default."""

    def __init__(self, folder, **settings):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.config, self.log_path = self.folder / "spamd.yaml", self.folder / "spamd.log"
        self.inbound, self.outbound = free_port(), free_port()
        self.process = None
        self.settings = {
            "database": f"sqlite:///{self.folder}/spamd.db",
            "inbound": {"listen": f"127.0.0.1:{self.inbound}", "relay": f"maildir://{self.folder}/inbox"},
            "outbound": {"listen": f"127.0.0.1:{self.outbound}", "relay": f"maildir://{self.folder}/outbox"},
        }
        self.configure(**settings)

    def configure(self, **settings):
        """A group of settings is merged into what it has."""
        for name, value in settings.items():
            self.settings[name] = self.settings.get(name, {}) | value if isinstance(value, dict) else value
        self.config.write_text(yaml.safe_dump(self.settings))

    def command(self, *words):
        return [sys.executable, "-m", "spamd", "--config", str(self.config), *map(str, words)]

    def run(self, *words, stdin=b"", check=True):
        done = subprocess.run(self.command(*words), input=stdin, capture_output=True, timeout=300)
        assert not check or done.returncode == 0, done.stderr.decode()
        return done

    def json(self, *words, stdin=b""):
        return [json.loads(line) for line in self.run(*words, "--json", stdin=stdin).stdout.splitlines()]

    def lessons(self):
        return self.json("stats")[0]["lessons"]

    def write(self, name, raws):
        """A folder of message files."""
        (self.folder / name).mkdir()
        for number, raw in enumerate(raws):
            (self.folder / name / f"{number:05}.eml").write_bytes(raw)
        return self.folder / name

    def train(self, each=60):
        """Call before `start`. `letters.spam(n)` is then spam, and `letters.ham(n)` is ham."""
        for label, make in (("spam", letters.spam), ("ham", letters.ham)):
            self.run("learn", label, self.write(f"train-{label}", map(make, range(1000, 1000 + each))))
        return self

    @property
    def log(self):
        return self.log_path.read_text(errors="replace") if self.log_path.exists() else ""

    def start(self, wait=True, **options):
        before = self.log.count("INFO ready")
        with self.log_path.open("ab") as log:
            self.process = subprocess.Popen(self.command("serve"), stdout=log, stderr=log, **options)
        if wait:
            eventually(lambda: self.log.count("INFO ready") > before or self.process.poll() is not None)
            assert self.process.poll() is None, self.log
        return self

    def children(self):
        """Process ids, oldest first: the trainer, then the workers."""
        return [
            int(x)
            for x in Path(f"/proc/{self.process.pid}/task/{self.process.pid}/children").read_text().split()
        ]

    def stop(self):
        self.process.terminate()
        return self.process.wait(120)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    def send(self, port, raw, sender, recipient):
        """The reply to the final dot."""
        with smtplib.SMTP("127.0.0.1", port, local_hostname="mx.example.com", timeout=100) as client:
            client.ehlo()
            client.mail(sender)
            client.rcpt(recipient)
            code, text = client.data(raw)
        return code, text.decode()

    def deliver(self, raw, to=USER):
        """The message as it reached the Maildir."""
        before = set(self.folder.glob("inbox/new/*"))
        assert self.send(self.inbound, raw, "sender@example.net", to)[0] == 250, self.log
        (new,) = set(self.folder.glob("inbox/new/*")) - before
        return new.read_bytes()

    def report(self, *originals, to="spam@example.com", sender=USER):
        return self.send(self.outbound, letters.attached(*originals, sender=sender, to=to), sender, to)
