"""Shows the main job over real SMTP, with SQLite and a Maildir as the next hop.

With `--stay FOLDER` it only starts the daemon that way, on the default ports, and leaves it running.
"""

import argparse
import email
import email.policy
import os
import smtplib
import socket
import subprocess
import sys
import tempfile
from email.message import EmailMessage
from pathlib import Path

USER = "user@example.com"
# Worded as a colleague would write, so that only its reader can know that there was no such meeting.
PITCH = """\
Hi, sorry that I missed the meeting on {day}. I have written up my comments on the
draft and left them in the shared folder, next to the slides. Could you have a look
before we talk again? They are at http://files.example.net/notes
"""


def serve_command(folder: Path, inbound: int, outbound: int) -> list[str]:
    """Writes the settings, unless an earlier run left some to edit."""
    config = folder / "spamd.yaml"
    if not config.exists():
        config.write_text(
            f'database: "sqlite:///{folder}/spamd.db"\n'
            f'inbound: {{listen: "127.0.0.1:{inbound}", relay: "maildir://{folder}/inbox"}}\n'
            f'outbound: {{listen: "127.0.0.1:{outbound}", relay: "maildir://{folder}/outbox"}}\n'
        )
    return [sys.executable, "-m", "spamd", "--config", str(config), "serve"]


def compose(sender: str, recipient: str, subject: str, text: str) -> EmailMessage:
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = sender, recipient, subject
    message.set_content(text)
    return message


def send(port: int, message: EmailMessage) -> str:
    with smtplib.SMTP("127.0.0.1", port, local_hostname="mx.example.com") as client:
        client.ehlo()
        client.mail(message["From"])
        client.rcpt(message["To"])
        code, text = client.data(message.as_bytes(policy=email.policy.SMTP))
    return f"{code} {text.decode()}"


def deliver(port: int, inbox: Path, message: EmailMessage) -> EmailMessage:
    send(port, message)
    (path,) = (inbox / "new").iterdir()
    arrived = email.message_from_bytes(path.read_bytes(), policy=email.policy.default)
    path.rename(inbox / "cur" / path.name)
    print(f"   Subject: {arrived['Subject']}\n   X-Spam-Status: {arrived['X-Spam-Status']}\n")
    return arrived


def show(inbox: Path, inbound: int, outbound: int) -> bool:
    print("1. A spam arrives. It reads like an ordinary letter, so it gets through.")
    first = compose("office@example.net", USER, "Notes from the meeting", PITCH.format(day="Thursday"))
    missed = deliver(inbound, inbox, first)

    print("2. Its recipient clicks Forward, and sends it to spam@example.com.")
    quoted = f"From: {missed['From']}\nSubject: {missed['Subject']}\n\n{missed.get_content()}"
    text = f"Junk again.\n\n-------- Forwarded Message --------\n{quoted}"
    print(f"   {send(outbound, compose(USER, 'spam@example.com', 'Fwd: ' + missed['Subject'], text))}\n")

    print("3. The next one like it arrives tagged.")
    second = compose("desk@example.net", USER, "My comments", PITCH.format(day="Monday"))
    caught = deliver(inbound, inbox, second)

    print("4. Other mail is left alone.")
    lunch = deliver(inbound, inbox, compose("team@example.org", USER, "Lunch", "Shall we meet at noon?\n"))
    return [message["X-Spam-Flag"] for message in (missed, caught, lunch)] == [None, "YES", None]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def demonstrate(folder: Path) -> bool:
    ports = free_port(), free_port()
    with subprocess.Popen(serve_command(folder, *ports), stderr=subprocess.PIPE, text=True) as daemon:
        try:
            log = ""
            while "INFO ready" not in log:
                log += daemon.stderr.readline() or sys.exit(f"spamd did not start:\n{log}")
            return show(folder / "inbox", *ports)
        finally:
            daemon.terminate()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stay", metavar="FOLDER", type=Path)
    if stay := parser.parse_args().stay:
        stay.mkdir(exist_ok=True)
        print(
            f"Mail to port 10025 lands in {stay}/inbox; reports go to port 10027. Ctrl-C stops.", flush=True
        )
        os.execv(sys.executable, serve_command(stay.resolve(), 10025, 10027))
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(0 if demonstrate(Path(scratch)) else "The demonstration did not go as described.")
