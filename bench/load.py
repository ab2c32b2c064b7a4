"""The daemon under load: memory at its limits, and the delay of ordinary mail beside heavy work.

    python -m bench.load [crowd|large|delay|stalls|memory|restart ...]

Delays are elapsed times, so they need a machine that is otherwise idle.
"""

import collections
import contextlib
import itertools
import multiprocessing
import resource
import smtplib
import socket
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import wait
from pathlib import Path

import numpy as np

from bench.measuring import CLIENTS, cpu_seconds, megabytes, seconds_under_load, send_smtp, tree
from bench.modern_mail import modern_message
from bench.smtp_sink import smtp_sink
from spamd.config.listeners import Limits
from tests.rigs import letters
from tests.rigs.daemon import Daemon
from tests.rigs.outside import eventually

Figures = Iterator[tuple[str, object]]
OPENING = b"EHLO mx\r\nMAIL FROM:<sender@example.net>\r\nRCPT TO:<user@example.com>\r\nDATA\r\n"
BLOCK = (b"x" * 1022 + b"\r\n") * 1024
MAIL = [modern_message(8000, seed, "spam" if seed % 2 else "ham") for seed in range(200)]


def begin(port: int) -> socket.socket:
    client = socket.create_connection(("127.0.0.1", port), timeout=300)
    client.sendall(OPENING + b"Subject: load\r\n\r\n")
    return client


def send_largest(port: int) -> str:
    """The reply code for a message just within the size limit."""
    with begin(port) as client:
        for _ in range(Limits().message_size // len(BLOCK) - 1):
            client.sendall(BLOCK)
        client.sendall(BLOCK[1024:] + b".\r\nQUIT\r\n")
        return client.makefile().readlines()[-2][:3]


def delays(port: int, per_second: float, until: Callable[[], bool]) -> np.ndarray:
    """Milliseconds from when each message was due to its 250, so that a stall counts for all it holds up."""
    started, numbers, taken = time.monotonic() + 0.1, itertools.count(), []

    def send(_: int) -> None:
        with smtplib.SMTP("127.0.0.1", port, "mx.example.com", timeout=100) as client:
            while not until():
                number = next(numbers)
                due = started + number / per_second
                time.sleep(max(0, due - time.monotonic()))
                client.sendmail("sender@example.net", [letters.USER], MAIL[number % len(MAIL)])
                taken.append(1000 * (time.monotonic() - due))

    with ThreadPoolExecutor(CLIENTS) as clients:
        list(clients.map(send, range(CLIENTS)))
    return np.array(taken)


def summary(taken: np.ndarray) -> str:
    return f"p50 {np.median(taken):.1f} ms, p99 {np.percentile(taken, 99):.1f} ms, of {len(taken)} messages"


def after(seconds: float) -> Callable[[], bool]:
    end = time.monotonic() + seconds
    return lambda: time.monotonic() > end


def peak_megabytes(daemon: Daemon) -> int:
    """The worker's highest resident size so far, with what it shares."""
    status = Path(f"/proc/{daemon.children()[-1]}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) // 1024


def crowd(daemon: Daemon) -> Figures:
    resource.setrlimit(resource.RLIMIT_NOFILE, resource.getrlimit(resource.RLIMIT_NOFILE)[1:] * 2)
    with daemon, contextlib.ExitStack() as clients:
        send_smtp(daemon.inbound, MAIL)
        yield "worker's peak MB at rest", peak_megabytes(daemon)
        for _ in range(500):
            clients.enter_context(socket.create_connection(("127.0.0.1", daemon.inbound)))
            slow = clients.enter_context(begin(daemon.inbound))
            next(line for line in slow.makefile() if line.startswith("354"))
            slow.sendall(BLOCK[:65536])
        yield "beside 500 silent and 500 slow clients", summary(delays(daemon.inbound, 100, after(3)))
        yield "worker's peak MB with them", peak_megabytes(daemon)


def large(daemon: Daemon) -> Figures:
    with daemon, ThreadPoolExecutor(50) as clients:
        before = cpu_seconds(daemon.children()[-1])
        assert send_largest(daemon.inbound) == "250"
        yield (
            "CPU seconds for a message at the size limit",
            round(cpu_seconds(daemon.children()[-1]) - before, 2),
        )
        replies = collections.Counter(clients.map(send_largest, [daemon.inbound] * 50))
        yield "replies to 50 of them at once", dict(replies)
        yield "worker's peak MB with them", peak_megabytes(daemon)


def delay(daemon: Daemon) -> Figures:
    """Half load is half the rate that one worker's CPU time allows."""
    with daemon:
        [busy] = seconds_under_load(
            daemon.children()[-1:], lambda x: send_smtp(daemon.inbound, x), MAIL * 10, 20
        )
        rate = len(MAIL) * 10 / busy / 2
        sink = int(daemon.settings["inbound"]["relay"].rpartition(":")[2])
        for name, port in (("straight to the next hop", sink), ("through spamd", daemon.inbound)):
            yield f"{name} at {rate:.0f} a second", summary(delays(port, rate, after(10)))


def stalls(daemon: Daemon) -> Figures:
    root = write_mailboxes(daemon.folder / "mailboxes", 3000)

    def rebuild() -> None:
        loaded = daemon.log.count("model loaded")
        daemon.run("rebuild")
        eventually(lambda: daemon.log.count("model loaded") > loaded, 600)
        time.sleep(3)  # a checkpoint follows

    def beside(work: Callable[[], object]) -> str:
        process = multiprocessing.get_context("fork").Process(target=work)
        process.start()
        taken = delays(daemon.inbound, 100, lambda: bool(wait([process.sentinel], 0)))
        process.join()
        assert process.exitcode == 0
        return summary(taken)

    with daemon:
        yield "alone", beside(lambda: time.sleep(3))
        yield (
            "beside messages at the size limit",
            beside(lambda: [send_largest(daemon.inbound) for _ in range(5)]),
        )
        yield "beside an import", beside(lambda: daemon.run("import", root))
        yield "beside a rebuild and its checkpoint", beside(rebuild)


def memory(daemon: Daemon, count: int = 200_000) -> Figures:
    """Each message differs in its sender and Subject, as a leak keyed by either needs."""

    def send(start: int) -> None:
        raws = [
            b"Subject: number %d\r\n\r\n%b" % (n, letters.PITCH.encode()) for n in range(start, start + 500)
        ]
        send_smtp(
            daemon.inbound, [b"From: s%d@d%d.example\r\n" % (start, n) + raw for n, raw in enumerate(raws)]
        )

    with daemon, ThreadPoolExecutor(4) as clients:
        for sent in range(0, count, count // 5):
            list(clients.map(send, range(sent, sent + count // 5, 500)))
            yield f"daemon's MB after {sent + count // 5} messages", megabytes(daemon.process.pid)


def restart(daemon: Daemon, lessons: int = 100_000) -> Figures:
    root = write_mailboxes(daemon.folder / "mailboxes", lessons)
    daemon.run("learn", "ham", root / "Inbox")
    daemon.run("learn", "spam", root / "Junk")
    daemon.start().kill()
    started = time.monotonic()
    with daemon:
        send_smtp(daemon.inbound, MAIL[:1])
        elapsed, cpu = time.monotonic() - started, cpu_seconds(*tree(daemon.process.pid))
        eventually(lambda: "reason=model" in daemon.log)
    yield (
        f"first verdict with {sum(daemon.lessons().values())} lessons",
        f"{elapsed:.1f} s, {cpu:.1f} s of CPU",
    )


def write_mailboxes(root: Path, count: int) -> Path:
    chance = np.random.default_rng(0)
    root.mkdir()
    for name, words in (("Inbox", letters.HAM_WORDS), ("Junk", letters.SPAM_WORDS)):
        with (root / name).open("w") as mbox:
            for number in range(count // 2):
                text = " ".join(f"{words[n % len(words)]}{n // 50}" for n in chance.integers(50_000, size=40))
                head = f"From: s{number}@example.net\nSubject: {name} {number}"
                mbox.write(f"From - Mon Jan  4 09:00:00 2027\n{head}\n\n{text}\n\n")
    return root


def main() -> None:
    runs = {run.__name__: run for run in (crowd, large, delay, stalls, memory, restart)}
    for name in sys.argv[1:] or runs:
        with tempfile.TemporaryDirectory() as folder, smtp_sink() as relay:
            for what, figure in runs[name](Daemon(folder, inbound={"relay": relay}).train()):
                print(f"{name}: {what}: {figure}", flush=True)


if __name__ == "__main__":
    main()
