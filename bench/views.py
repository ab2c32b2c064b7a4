"""How long each of the admin's views takes on a large database.

    python -m bench.views FOLDER [--messages 1000000] [--lessons 100000] [--database URL]

The first run fills the database with invented mail and trains on its lessons; later runs reuse it.
Commands are timed as whole processes, start-up included. Pages are timed over HTTP, with the door
in this process. Each figure is the best of three, with the database in the page cache.
"""

import argparse
import asyncio
import random
import resource
import socket
import subprocess
import sys
import time
from pathlib import Path

import aiohttp
import yaml

from spamd.config.load import load_settings
from spamd.config.settings import Settings
from spamd.doors.listening.gate import Gate
from spamd.doors.web.door import WebDoor
from spamd.lesson import DAY, HAM, SPAM, Source
from spamd.mail.excerpt import Excerpt
from spamd.service.clock import Clock
from spamd.service.scan.reading import make_lesson
from spamd.service.standalone import Standalone
from spamd.store.records import Arrival, Mail, new_id
from spamd.store.search import Search
from spamd.store.store import Store, open_store
from tests.rigs.letters import HAM_WORDS, SPAM_WORDS

BATCH = 5000
LISTED = 100_000
SOURCES = [Source.SILENCE] * 5 + [Source.REPORT] * 3 + [Source.ADMIN, Source.IMPORT]


def invent(number: int, when: float, chance: random.Random) -> tuple[Mail, Excerpt]:
    label, words = (SPAM, SPAM_WORDS) if chance.random() < 0.4 else (HAM, HAM_WORDS)
    sender = f"{chance.choice(words)}{number % 997}@site{int(chance.paretovariate(0.3)) % 5000}.example"
    subject = " ".join(chance.choices(words, k=6)).capitalize() + " für Köln" * (number % 9 == 0)
    headers = f"From: {sender}\nSubject: {subject}\nMessage-ID: <{number}@example.net>\n".encode()
    excerpt = Excerpt(
        headers, subject, sender, "", f"{number}@example.net", " ".join(chance.choices(words, k=60))
    )
    score = chance.gauss(15 if label == SPAM else -6, 4)
    user = f"desk{number % 500}@example.com"
    return Mail(new_id(when), sender, user, subject, label, score, "model", "delivered"), excerpt


def fill(store: Store, messages: int, lessons: int) -> None:
    chance, start, every = random.Random(0), time.time() - 13 * DAY, max(1, messages // lessons)
    for first in range(0, messages, BATCH):
        numbers = range(first, min(first + BATCH, messages))
        batch = [invent(n, start + 13 * DAY * n / messages, chance) for n in numbers]
        store.mail.add([Arrival(mail, excerpt.encode(), None) for mail, excerpt in batch])
        taught = []
        for mail, excerpt in batch[::every]:
            source = chance.choice(SOURCES)
            teacher = "" if source in (Source.ADMIN, Source.IMPORT) else mail.users
            judged = mail._replace(label=chance.choice((HAM, SPAM)))
            taught.append(make_lesson(excerpt, mail.label, source, mail.time, teacher, judged))
        store.lessons.append(taught)


def report(name: str, runs: list[tuple[float, float]]) -> None:
    print(f"{min(cpu for cpu, _ in runs):6.2f} {min(wall for _, wall in runs):6.2f}  {name}", flush=True)


def time_command(config: Path, words: str) -> None:
    def spent() -> tuple[float, float]:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.perf_counter()

    runs = []
    for _ in range(3):
        cpu, wall = spent()
        subprocess.run(
            [sys.executable, "-m", "spamd", "-c", config, *words.split()],
            check=True,
            capture_output=True,
        )
        runs.append((spent()[0] - cpu, spent()[1] - wall))
    report(f"spamd {words}", runs)


async def time_pages(site: Standalone, settings: Settings, paths: list[str]) -> None:
    door, sock = WebDoor(site.service, Gate(settings)), socket.create_server(("127.0.0.1", 0))
    await door.start(sock)
    base, jar = f"http://127.0.0.1:{sock.getsockname()[1]}", aiohttp.CookieJar(unsafe=True)
    async with aiohttp.ClientSession(base, cookie_jar=jar, raise_for_status=True) as browser:
        await browser.post("/login", data={"key": site.service.logins.new_link()})
        for path in paths:
            runs = []
            for _ in range(3):
                cpu, wall = time.process_time(), time.perf_counter()
                await (await browser.get(path)).read()
                runs.append((time.process_time() - cpu, time.perf_counter() - wall))
            report(path, runs)
    await door.stop()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--messages", type=int, default=1_000_000)
    parser.add_argument("--lessons", type=int, default=100_000)
    parser.add_argument("--database")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    config = options.folder / "spamd.yaml"
    url = options.database or f"sqlite:///{options.folder.resolve()}/spamd.db"
    config.write_text(yaml.safe_dump({"database": url, "web": {"listen": "127.0.0.1:10080"}}))
    settings, store = load_settings(config), open_store(url)
    if not store.lessons.count():
        fill(store, options.messages, options.lessons)
    site = Standalone(settings, store, Clock())
    site.catch_up()
    site.trainer.save(time.time())
    # The sender's domain that has the most lessons, all of which must be compared with the message.
    mail_id = store.history.search(Search(sender=[["@site1.example"]]), 1)[0].id
    print("   CPU   wall  (seconds)")
    searches = ("", "nowhere", "--subject NÖWHERE", "--sender nowhere", "--recipient nowhere", "--uncertain")
    for words in (
        *(f"log {x}" for x in searches),
        "stats",
        "stats --days 400",
        f"explain {mail_id}",
        "web-link",
    ):
        time_command(config, words)
    (senders := options.folder / "senders").write_text("".join(f"{n}.example.net\n" for n in range(LISTED)))
    for words in (
        f"block add --file {senders}",
        "block add one.example.org",
        "block list",
        "block list nowhere",
    ):
        time_command(config, words)
    lists = [
        f"/mail?{x}" for x in ("", "order=doubt", "q=nowhere", "q=e", "q=K%C3%96LN&verdict=spam", "page=100")
    ]
    asyncio.run(
        time_pages(
            site,
            settings,
            ["/", "/?days=90", *lists, f"/mail/{mail_id}", "/lessons", "/lists", "/metrics", "/healthz"],
        )
    )


if __name__ == "__main__":
    main()
