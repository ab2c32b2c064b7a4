"""Kills the daemon repeatedly under mail and reports, behind a real Postfix, and counts what is lost."""

import collections
import contextlib
import itertools
import os
import random
import re
import signal
import smtplib
import sqlite3
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.rigs import letters
from tests.rigs.daemon import Daemon
from tests.rigs.outside import eventually, free_port
from tests.rigs.postfix import Postfix

RETRY_AT_ONCE = "minimal_backoff_time = 1s\nmaximal_backoff_time = 1s\nqueue_run_delay = 1s\n"
QUEUE_FIRST = "127.0.0.1:{} inet n - n - - smtpd -o content_filter=spamd:[127.0.0.1]:10025\n"
UNFINISHED = "SELECT id FROM checkpoints WHERE NOT is_whole"
PAUSE_SECONDS = 0.05


class Traffic:
    """Mail before and after the queue, and reports before it, so that their 250 is the daemon's own."""

    def __init__(self, postfix: Postfix, queue_first: int) -> None:
        self.postfix, self.queue_first = postfix, queue_first
        self.mail: list[str] = []  # the subjects of what was acknowledged
        self.reports: list[str] = []
        self.done = threading.Event()
        self._numbers = itertools.count()

    def keep_sending(self, send: Callable[[bytes, int], int], acknowledged: list[str]) -> None:
        while not self.done.wait(PAUSE_SECONDS):
            number = next(self._numbers)
            text = letters.parse((letters.spam if number % 2 else letters.ham)(number)).get_content()
            with contextlib.suppress(smtplib.SMTPServerDisconnected):  # Postfix does so after a 421
                code = send(letters.letter(f"soak-{number}", text, number=number), number)
                assert code < 500, f"a crash was answered with {code}"
                if code == 250:
                    acknowledged.append(f"soak-{number}")

    def before_queue(self, raw: bytes, number: int) -> int:
        return self.postfix.send(raw)[0]

    def after_queue(self, raw: bytes, number: int) -> int:
        return self.postfix.send(raw, port=self.queue_first)[0]

    def report(self, raw: bytes, number: int) -> int:
        to = "spam@example.com" if number % 2 else "ham@example.com"
        return self.postfix.submit(letters.attached(raw, to=to), to=[to])[0]


def query(daemon: Daemon, statement: str) -> set[tuple[object, ...]]:
    with contextlib.closing(sqlite3.connect(daemon.folder / "spamd.db", timeout=60)) as database:
        return set(database.execute(statement))


def kill_all(daemon: Daemon) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(daemon.process.pid, signal.SIGKILL)
    daemon.process.wait()


def kill_in_checkpoint(daemon: Daemon) -> bool:
    """A stop writes a checkpoint. True if the kill left that one unfinished."""
    earlier = query(daemon, UNFINISHED)
    with contextlib.closing(sqlite3.connect(daemon.folder / "spamd.db", timeout=0)) as database:
        daemon.process.terminate()
        while daemon.process.poll() is None:
            with contextlib.suppress(sqlite3.OperationalError):
                database.execute("BEGIN IMMEDIATE")  # the checkpoint cannot finish while we look
                if set(database.execute(UNFINISHED)) - earlier:
                    break
            database.rollback()
            time.sleep(0.0005)
        kill_all(daemon)
    return bool(query(daemon, UNFINISHED) - earlier)


def kill_in_migration(folder: Path) -> bool:
    """Kills a daemon that is creating its database. True if it then held the write lock and had no tables."""
    daemon = Daemon(folder).start(wait=False, start_new_session=True)
    locked = False
    while not locked and "INFO ready" not in daemon.log and daemon.process.poll() is None:
        time.sleep(0.002)
        if (folder / "spamd.db-wal").exists():
            locked = is_locked(folder / "spamd.db")
    kill_all(daemon)
    tables = query(daemon, "SELECT name FROM sqlite_master")
    daemon.run("learn", "ham", "-", stdin=letters.ham(0))
    assert not tables or tables == query(daemon, "SELECT name FROM sqlite_master"), "half a migration"
    return locked and not tables


def is_locked(path: Path) -> bool:
    with contextlib.closing(sqlite3.connect(path, timeout=0)) as database:
        try:
            database.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError:
            return True
    return False


def kill_repeatedly(daemon: Daemon, traffic: Traffic, kills: int) -> collections.Counter[str]:
    chance, moments = random.Random(0), collections.Counter[str]()
    for number in range(kills):
        if number % 10 == 3:
            moments["in a migration" if kill_in_migration(daemon.folder / str(number)) else "at start"] += 1
            continue
        daemon.start(start_new_session=True)
        mail, reports = len(traffic.mail), len(traffic.reports)
        eventually(lambda: len(traffic.mail) > mail and len(traffic.reports) > reports)  # noqa: B023
        time.sleep(chance.uniform(0, 0.5))
        if number % 5 == 1:
            moments["in a checkpoint" if kill_in_checkpoint(daemon) else "at a stop"] += 1
        elif number % 5 == 2:
            daemon.kill()
            moments["under load, the parent alone"] += 1
        else:
            kill_all(daemon)
            moments["under load"] += 1
        print(f"{number + 1} of {kills}", end="\r", file=sys.stderr)
    return moments


def rebuilds_alike(daemon: Daemon) -> bool:
    probes = daemon.write("probes", [make(-n) for n in range(1, 26) for make in (letters.ham, letters.spam)])
    recovered = daemon.json("check", probes)
    daemon.run("rebuild")
    return len({line["score"] for line in recovered}) > 2 and recovered == daemon.json("check", probes)


def soak(folder: Path, kills: int) -> dict[str, object]:
    daemon, port = Daemon(folder, feedback={"burst": 1_000_000}).train(), free_port()
    postfix = Postfix("before-queue.master.cf", main=RETRY_AT_ONCE, master=QUEUE_FIRST.format(port))
    traffic = Traffic(postfix, port)
    with postfix.behind(daemon), ThreadPoolExecutor() as threads:
        ways = (traffic.before_queue, traffic.after_queue)
        senders = [threads.submit(traffic.keep_sending, way, traffic.mail) for way in ways]
        senders.append(threads.submit(traffic.keep_sending, traffic.report, traffic.reports))
        try:
            moments = kill_repeatedly(daemon, traffic, kills)
        finally:
            traffic.done.set()
            kill_all(daemon)
        for sender in senders:
            sender.result()
        with daemon:
            postfix.settle()
        arrived = collections.Counter(re.search(rb"soak-\d+", raw)[0].decode() for raw in postfix.mailbox())
        bounces = len(postfix.mailbox("outside"))
    learned = {lesson["subject"] for lesson in daemon.json("lessons", "--limit", 10**9)}
    return {
        "kills": dict(moments),
        "messages acknowledged": len(traffic.mail),
        "messages lost": len(set(traffic.mail) - set(arrived)),
        "messages bounced": bounces,
        "messages delivered twice": sum(count > 1 for count in arrived.values()),
        "reports acknowledged": len(traffic.reports),
        "reports lost": len(set(traffic.reports) - learned),
        "recovered model scores as a rebuilt one": rebuilds_alike(daemon),
    }
