"""The same work on a large database: `python -m bench.large_site [CORPUS]`.

It holds ten times the lessons of `make bench`, and 100,000 remembered messages of one user. Both are
the corpus over and over, each copy with its words in another order.
"""

import functools
import random
import statistics
import time

import msgspec

from bench import measuring
from bench.measuring import command_seconds, seconds_under_load, send_smtp, tree
from bench.throughput import bench_site, rate
from spamd.config.load import load_settings
from spamd.lesson import Source
from spamd.likeness.sketch import sketch
from spamd.mail.excerpt import Excerpt
from spamd.service.scan.reading import Reader, make_lesson
from spamd.store.packed import pack_excerpt
from spamd.store.records import Arrival, Mail, new_id
from spamd.store.store import open_store
from tests.rigs import letters
from tests.rigs.daemon import Daemon
from tests.rigs.letters import USER

LESSONS, REMEMBERED, BATCH, REPORTS = 30_000, 100_000, 500, 50


def fill(daemon: Daemon, lessons: dict[str, list[bytes]]) -> None:
    settings, chance = load_settings(daemon.config), random.Random(0)
    store, read = open_store(settings.database), Reader(settings)
    originals = [(label, read(raw)) for label, raws in lessons.items() for raw in raws]

    def shuffled(excerpt: Excerpt) -> Excerpt:
        words = excerpt.text.split()
        chance.shuffle(words)
        return msgspec.structs.replace(excerpt, text=" ".join(words))

    def arrival(label: str, x: Excerpt) -> Arrival:
        mail = Mail(new_id(time.time()), x.sender, USER, x.subject, label, 0, "model", "delivered")
        return Arrival(mail, pack_excerpt(x), sketch(x))

    for done in range(0, REMEMBERED, BATCH):
        batch = [(label, shuffled(x)) for label, x in chance.choices(originals, k=BATCH)]
        store.mail.add([arrival(label, x) for label, x in batch])
        if done < LESSONS:
            store.lessons.append([make_lesson(x, label, Source.ADMIN, time.time()) for label, x in batch])
    store.close()


def main() -> None:
    with bench_site(__doc__) as (daemon, lessons, mail):
        fill(daemon, lessons)
        print("rebuild:", rate(LESSONS, command_seconds(lambda: daemon.run("rebuild"))[0]))
        folder = daemon.write("mail", mail)
        print("check:", rate(len(mail), command_seconds(lambda: daemon.run("check", folder))[0]))
        times = [command_seconds(lambda: daemon.run("check", folder / "00000.eml"))[1] for _ in range(7)]
        print(f"check, one message: {statistics.median(times):.2f} s")
        with daemon:
            send = functools.partial(send_smtp, daemon.inbound)
            print(
                "SMTP proxy:",
                rate(len(mail), sum(seconds_under_load(tree(daemon.process.pid), send, mail, 20))),
            )
            print(f"memory: {measuring.megabytes(daemon.process.pid)} MB")
            send(spams := [letters.spam(number) for number in range(REPORTS)])
            times = []
            for forward in map(letters.inline, spams):
                began = time.monotonic()
                send_smtp(daemon.outbound, [forward], USER, "spam@example.com")
                times.append(1000 * (time.monotonic() - began))
            print(f"an inline report, connection to commit: median {statistics.median(times):.0f} ms")
        print("unmatched reports:", daemon.log.count("unmatched"))


if __name__ == "__main__":
    main()
