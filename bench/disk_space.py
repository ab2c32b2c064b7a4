"""What a remembered message takes in SQLite, with its indexes: `python -m bench.disk_space FILE...`.

Each file is a message, and is sent through the proxy. Then one small message goes to many recipients.
"""

import contextlib
import smtplib
import sqlite3
import sys
import tempfile
from pathlib import Path

from bench.measuring import on_the_wire, sink
from tests.rigs import letters
from tests.rigs.daemon import Daemon

CROWD = [f"desk{number}@example.com" for number in range(1000)]
FEWEST = 1000  # messages, so that a page more or less does not show


def bytes_each(raws: list[bytes], recipients: list[str]) -> int:
    with tempfile.TemporaryDirectory() as folder, sink() as relay:
        daemon = Daemon(folder, inbound={"relay": relay}).train()
        before = bytes_used(daemon)
        with daemon, smtplib.SMTP("127.0.0.1", daemon.inbound, "mx.example.com", timeout=100) as client:
            for raw in raws:
                client.sendmail("sender@example.net", recipients, on_the_wire(raw))
        return (bytes_used(daemon) - before) // len(raws)


def bytes_used(daemon: Daemon) -> int:
    with contextlib.closing(sqlite3.connect(daemon.folder / "spamd.db")) as database:
        [(size,)] = database.execute("SELECT sum(pgsize) FROM dbstat WHERE name NOT LIKE '%checkpoint%'")
    return int(size)


if __name__ == "__main__":
    mail = [Path(name).read_bytes() for name in sys.argv[1:] or sys.exit(__doc__)]
    print(f"a message: {bytes_each(mail * -(-FEWEST // len(mail)), [letters.USER]):,} bytes")
    print(f"one for {len(CROWD):,} recipients: {bytes_each([*map(letters.ham, range(30))], CROWD):,} bytes")
