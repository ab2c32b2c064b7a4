"""What more workers and more machines cost: `python -m bench.scaling [CORPUS]`.

It prints the CPU per message with one and two workers, the work that only one process can do at a
time, and PostgreSQL's work for each scanned message and each lesson.
"""

import functools
import os
import time
from collections.abc import Callable
from pathlib import Path

import sqlalchemy as sa

from bench import measuring
from bench.measuring import seconds_under_load, send_smtp, tree
from bench.throughput import bench_site
from spamd.config.load import load_settings
from spamd.lesson import DAY
from spamd.likeness.sketch import sketch
from spamd.service.scan.reading import Reader
from spamd.store.packed import pack_excerpt
from spamd.store.records import Arrival, Mail, new_id
from spamd.store.store import open_store
from tests.rigs import letters
from tests.rigs.daemon import Daemon
from tests.rigs.letters import USER
from tests.rigs.postgresql import Postgresql

USERS, REPORTS = 1000, 300


def workers(daemon: Daemon, mail: list[bytes]) -> None:
    """Fewer clients for a worker mean fewer messages scanned together, so their number is varied too."""
    for count, clients in ((1, 1), (1, 8), (2, 8), (1, 16), (2, 16), (1, 32), (2, 32)) * 2:
        daemon.configure(workers=count)
        with daemon:
            send = functools.partial(send_smtp, daemon.inbound)
            seconds_under_load([], send, mail[:200], 5)
            pids, each = tree(daemon.process.pid), 1e6 / len(mail)
            supervisor, trainer, *rest = seconds_under_load(pids, send, mail, 20, clients)
            print(
                f"{count} workers, {clients} clients: "
                f"{each * (supervisor + trainer + sum(rest)):.0f} us a message, of which "
                f"{each * (supervisor + trainer):.1f} outside the workers; "
                f"{measuring.megabytes(daemon.process.pid)} MB"
            )


def write_lock(daemon: Daemon, mail: list[bytes]) -> None:
    """SQLite has one writer at a time, so the time spent writing remembered mail is serial."""
    settings = load_settings(daemon.config)
    store, excerpts, seconds = open_store(settings.database), list(map(Reader(settings), mail)), 0.0
    for start in range(0, len(excerpts), 400):  # what a busy worker gathers between writes
        batch = [
            Arrival(
                Mail(new_id(time.time()), x.sender, USER, x.subject, "ham", 0, "model", ""),
                pack_excerpt(x),
                sketch(x),
            )
            for x in excerpts[start : start + 400]
        ]
        began = time.monotonic()
        store.mail.add(batch)
        seconds += time.monotonic() - began
    print(f"SQLite's write lock: {1e6 * seconds / len(mail):.0f} us a message, elapsed")


def postgresql(server: Postgresql, daemon: Daemon, mail: list[bytes]) -> None:
    engine = sa.create_engine(daemon.settings["database"], isolation_level="AUTOCOMMIT")
    query = "SELECT pg_current_wal_lsn() - '0/0', pg_database_size(current_database())"

    def totals() -> list[float]:
        with engine.connect() as connection:
            wal, size = connection.exec_driver_sql(query).one()
        ticks = (
            Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]
            for pid in tree(server.pid)
        )
        return [sum(int(x) for row in ticks for x in row) / os.sysconf("SC_CLK_TCK"), float(wal), float(size)]

    def measure(name: str, count: int, work: Callable[[], object]) -> None:
        before = totals()
        work()
        time.sleep(1)
        cpu, wal, size = ((after - start) / count for start, after in zip(before, totals(), strict=True))
        print(f"PostgreSQL, {name}: {1e6 * cpu:,.0f} us of CPU, {wal:,.0f} bytes of WAL, {size:,.0f} on disk")

    def scan() -> None:
        for number, raw in enumerate(mail):
            time.sleep(max(0, began + number * DAY / 10_000_000 - time.monotonic()))
            send_smtp(daemon.inbound, [raw], to=f"desk{number % USERS}@example.com")

    def report() -> None:
        for number, raw in enumerate(mail[:REPORTS]):
            send_smtp(
                daemon.outbound, [letters.attached(raw)], f"desk{number}@example.com", "ham@example.com"
            )

    with daemon:
        measure("an idle node, each second", 11, lambda: time.sleep(10))
        began = time.monotonic()
        measure("a message, at 10 million a day", len(mail), scan)
        measure("a report", REPORTS, report)
        measure("a checkpoint", 1, lambda: time.sleep(5))


def main() -> None:
    with bench_site(__doc__) as (daemon, lessons, mail):
        for label, raws in lessons.items():
            daemon.run("learn", label, daemon.write(label, raws))
        daemon.run("backup", daemon.folder / "backup")
        workers(daemon, mail)
        write_lock(daemon, mail)
        with Postgresql() as server:
            daemon.configure(workers=1, database=server.new_database())
            daemon.run("restore", daemon.folder / "backup")
            postgresql(server, daemon, mail)


if __name__ == "__main__":
    main()
