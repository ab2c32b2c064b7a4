"""How often an inline forward finds the wrong original, and how long a match takes.

    python -m bench.matching CORPUS [--remembered 100000] [--forwards 3000]

CORPUS is a folder with an `index` of "LABEL PATH" lines. All of it is remembered, and the mailbox
is filled up with texts spliced from it under its own senders and subjects. The forwards name no
ids. A match is wrong if its sender, subject or text differs from the forwarded message's.
"""

import argparse
import random
import statistics
import time
from collections import Counter
from pathlib import Path

import msgspec

from spamd.forwards.head import read_head
from spamd.forwards.matching import find_originals
from spamd.forwards.report import read_report
from spamd.likeness.letters import squeeze
from spamd.mail.reader import read_excerpt
from tests.rigs import forwarding


def fill(mailbox: forwarding.MemoryMailbox, size: int, chance: random.Random) -> None:
    real = list(mailbox.known.values())
    while len(mailbox.known) < size:
        first, second, third = chance.sample(real, 3)
        text = first.text[: len(first.text) // 2] + second.text[len(second.text) // 2 :]
        mailbox.add(
            msgspec.structs.replace(third, text=text[:4096], message_id=f"{len(mailbox.known)}@example.net")
        )


def outcome(report: bytes, id: str, mailbox: forwarding.MemoryMailbox, expired: bool) -> str:
    original = mailbox.known.pop(id) if expired else mailbox.known[id]
    found = find_originals(read_report(read_head(report), read_excerpt), mailbox)
    mailbox.known[id] = original
    if not found or found[0].id is None:
        return "quoted text alone" if found else "refused"
    if found[0].id == id:
        return "right"
    both = {
        (each.sender, squeeze(each.subject), squeeze(each.text))
        for each in (found[0].excerpt, mailbox.known[id])
    }
    if len(both) == 1:
        return "an identical copy"
    return "wrong, from the same sender" if found[0].excerpt.sender == original.sender else "wrong"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--remembered", type=int, default=100_000)
    parser.add_argument("--forwards", type=int, default=3000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--expired", action="store_true", help="forget each original before its forward")
    parser.add_argument("--verbose", action="store_true", help="name each forward that missed its original")
    options = parser.parse_args()

    chance = random.Random(options.seed)
    paths = [
        options.corpus / line.split(" ", 1)[1] for line in (options.corpus / "index").read_text().splitlines()
    ]
    mailbox = forwarding.MemoryMailbox()
    ids = {path: mailbox.remember(path.read_bytes()) for path in paths}
    fill(mailbox, options.remembered, chance)
    mailbox.sketches()

    outcomes: Counter[str] = Counter()
    times = []
    for path in chance.sample(paths, min(options.forwards, len(paths))):
        style = [
            chance.choice(list(each))
            for each in (forwarding.CLIENTS, forwarding.LANGUAGES, ("plain", "html", "both"))
        ]
        report = forwarding.inline(path.read_bytes(), *style).as_bytes()
        started = time.process_time()
        result = outcome(report, ids[path], mailbox, options.expired)
        times.append(1000 * (time.process_time() - started))
        outcomes[result] += 1
        if options.verbose and result not in ("right", "an identical copy"):
            print(result, path, *style)
    print(f"{len(times)} forwards among {len(mailbox.known)} messages: {dict(outcomes.most_common())}")
    p99 = statistics.quantiles(times, n=100)[-1]
    print(
        f"CPU per match: median {statistics.median(times):.1f} ms, p99 {p99:.1f} ms, most {max(times):.1f} ms"
    )


if __name__ == "__main__":
    main()
