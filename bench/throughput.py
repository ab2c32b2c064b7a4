"""Messages per CPU-second through each of spamd's interfaces: `make bench CORPUS=folder`.

The corpus is anything that `spamd evaluate` reads; without one, mail like today's is generated.
Half of the sample is learned, and the other half is scanned. Commands count with their start-up,
and the daemon with all its processes.
"""

import argparse
import contextlib
import functools
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from bench import door_clients, measuring
from bench.measuring import CLIENTS, command_seconds, on_the_wire, seconds_under_load, send_smtp, tree
from bench.modern_mail import modern_message, write_corpus
from spamd.evaluate.corpus import read_corpus
from tests.rigs import letters
from tests.rigs.daemon import Daemon
from tests.rigs.letters import USER
from tests.rigs.outside import free_port

Figures = Iterator[tuple[str, str]]
SIZES = {"1 KB": 1000, "10 KB": 10_000, "100 KB": 100_000, "1 MB": 1_000_000, "25 MB": 25_000_000}
REPORTS = 200
FEWEST_TO_EVALUATE = 200  # of each label: the regime imports so many before it scores any


def rate(count: int, seconds: float) -> str:
    return f"{count / seconds:,.0f} a CPU-second"


def commands(daemon: Daemon, lessons: dict[str, list[bytes]], mail: list[bytes]) -> Figures:
    def cpu(*words: object, site: Daemon = daemon) -> float:
        return command_seconds(lambda: site.run(*words))[0]

    count = sum(map(len, lessons.values()))
    (daemon.folder / "corpus").mkdir()
    folders = {label: daemon.write(f"corpus/{label}", raws) for label, raws in lessons.items()}
    yield "learn", rate(count, sum(cpu("learn", label, folder) for label, folder in folders.items()))
    yield "check", rate(len(mail), cpu("check", folder := daemon.write("mail", mail)))
    for name, words in {"check, one message": ("check", folder / "00000.eml"), "--help": ("--help",)}.items():
        times = [command_seconds(functools.partial(daemon.run, *words))[1] for _ in range(7)]
        yield name, f"{statistics.median(times):.2f} s"
    yield "rebuild", rate(count, cpu("rebuild"))
    yield "import", rate(count, cpu("import", daemon.folder / "corpus", site=Daemon(daemon.folder / "other")))
    if min(map(len, lessons.values())) > FEWEST_TO_EVALUATE:
        yield "evaluate", rate(count, cpu("evaluate", daemon.folder / "corpus", "--regime", "reported"))


def doors(daemon: Daemon, mail: list[bytes]) -> Figures:
    def through(
        send: object, port: int, raws: list[bytes], per_connection: int = 20, clients: int = CLIENTS
    ) -> float:
        return sum(seconds_under_load(pids, functools.partial(send, port), raws, per_connection, clients))

    milter, spamc = free_port(), free_port()
    daemon.configure(milter={"listen": f"127.0.0.1:{milter}"}, spamc={"listen": f"127.0.0.1:{spamc}"})
    with daemon:
        pids = tree(daemon.process.pid)
        send_smtp(daemon.inbound, mail[:20])
        yield "SMTP proxy", rate(len(mail), through(send_smtp, daemon.inbound, mail))
        yield "SMTP proxy, singly", rate(len(mail), through(send_smtp, daemon.inbound, mail, clients=1))
        yield "SMTP proxy, a connection each", rate(len(mail), through(send_smtp, daemon.inbound, mail, 1))
        yield "milter", rate(len(mail), through(door_clients.send_milter, milter, mail))
        yield "spamc", rate(len(mail), through(door_clients.send_spamc, spamc, mail))
        yield "memory", f"{measuring.megabytes(daemon.process.pid)} MB"
        for name, size in SIZES.items():
            raws = [modern_message(size, seed) for seed in range(min(1000, 150_000_000 // size))]
            yield (
                f"SMTP proxy, {name}",
                f"{1000 * through(send_smtp, daemon.inbound, raws) / len(raws):.2f} ms of CPU",
            )
        submit = functools.partial(send_smtp, sender=USER, to="team@example.org")
        yield "outbound proxy", rate(len(mail), through(submit, daemon.outbound, mail))
        time.sleep(5)  # for the trainer to finish with what the replies taught
        reports = [letters.attached(raw) for raw in mail[:REPORTS]]
        report = functools.partial(send_smtp, sender=USER, to="ham@example.com")
        yield "reports", rate(len(reports), through(report, daemon.outbound, reports))
    daemon.configure(inbound={"protocol": "lmtp"})
    with daemon:
        pids = tree(daemon.process.pid)
        yield "LMTP proxy", rate(len(mail), through(door_clients.send_lmtp, daemon.inbound, mail))


def sample(corpus: Path | None, messages: int, scratch: Path) -> tuple[dict[str, list[bytes]], list[bytes]]:
    """Lessons by label, and other mail to scan, both spread over the whole corpus."""
    if corpus is None:
        write_corpus(corpus := scratch / "generated", 2 * messages)
    samples = read_corpus(corpus, spam_label="spam")
    samples = samples[:: max(1, len(samples) // (2 * messages))][: 2 * messages]
    lessons = {label: [x.raw() for x in samples[::2] if x.label == label] for label in ("spam", "ham")}
    return lessons, [on_the_wire(x.raw()) for x in samples[1::2]]


@contextlib.contextmanager
def bench_site(description: str) -> Iterator[tuple[Daemon, dict[str, list[bytes]], list[bytes]]]:
    """A daemon yet to be started, with a sink as its next hop, and the sample that the command line names."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("corpus", nargs="?", type=Path)
    parser.add_argument("--messages", type=int, default=3000, help="to learn, and as many to scan")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, measuring.sink() as relay:
        lessons, mail = sample(options.corpus, options.messages, Path(scratch))
        yield Daemon(scratch, inbound={"relay": relay}, outbound={"relay": relay}), lessons, mail


def main() -> None:
    with bench_site(__doc__) as (daemon, lessons, mail):
        print(f"{len(mail):,} messages of {statistics.mean(map(len, mail)) / 1000:.1f} KB on average")
        for figures in (commands(daemon, lessons, mail), doors(daemon, mail)):
            for name, figure in figures:
                print(f"{name:<32}{figure}", flush=True)


if __name__ == "__main__":
    main()
