"""What these tests do on a server."""

import contextlib
import re
import smtplib
import threading
from collections import Counter

from spamd.service.scan.policy import GTUBE
from tests.rigs import letters
from tests.rigs.letters import USER
from tests.rigs.outside import eventually
from tests.rigs.postfix import STRANGER
from tests.rigs.snippets import take

INSTALL = "apt-get install -y ./spamd-filter_*.deb"
APPLY = "spamd-filter init --apply --yes --no-import"
UNDO = "spamd-filter init --undo --yes"


def state(server):
    """Each name, owner, mode and content where `--apply` writes, and whether the daemon runs."""
    return server.run(
        "cd /etc; find postfix dovecot spam[d] systemd/system/*/spam[d]* rc?.d "
        "-printf '%p %u %m %l\n' 2> /dev/null | sort\n"
        "find postfix dovecot spam[d] -type f -exec md5sum {} + 2> /dev/null | sort\n"
        "pgrep -u spamd-filter 2> /dev/null | wc -l"
    ).splitlines()


def queue(server):
    return server.run("postqueue -j").splitlines()


def send_spam(server, to=USER):
    with server.smtp() as client:
        client.sendmail(STRANGER, to, letters.letter("Offer", GTUBE, STRANGER, to))


def is_filtered(server):
    send_spam(server)
    inbox, junk = server.maildir("user"), server.maildir("user", "Junk")
    folder = eventually(lambda: next((x for x in (inbox, junk) if any(x.glob("new/*"))), None))
    return letters.parse(take(folder))["X-Spam-Flag"] == "YES"


@contextlib.contextmanager
def mail_flowing(server):
    """Mail arrives throughout. Postfix must take each message, and deliver it. Yields their subjects."""
    sent, errors, stop = [], [], threading.Event()

    def send():
        while not stop.wait(0.2):
            subject = f"Number {len(sent)}"
            try:
                with server.smtp() as client:
                    client.sendmail(STRANGER, USER, letters.letter(subject, "Lunch at noon?", STRANGER, USER))
                sent.append(subject)
            except (OSError, smtplib.SMTPException) as error:
                errors.append(error)

    def files():
        return [x for name in ("", "Junk") for x in server.maildir("user", name).glob("new/*")]

    thread = threading.Thread(target=send)
    thread.start()
    try:
        eventually(lambda: sent)
        yield sent
    finally:
        stop.set()
        thread.join()
    # A reload of Dovecot may defer a delivery.
    eventually(lambda: not server.run("postqueue -f; postqueue -j"))
    arrived = Counter(re.search(r"Number \d+", x.read_text())[0] for x in files())
    assert not errors and set(arrived) == set(sent)
    print(f"{len(sent)} sent, {arrived.total()} delivered")
    for file in files():
        file.unlink()
