"""Mail as our MTA has checked it, and a site that believes that MTA."""

import random
from collections import Counter
from email.utils import parseaddr

from spamd.lesson import DAY, Source
from spamd.mail.reader import read_excerpt
from spamd.service.envelope import Envelope
from spamd.service.scan.reading import make_lesson
from tests.rigs.letters import USER, letter, parse
from tests.rigs.site import Site

NOTE = "Thank you for the figures. I will read them tonight, and we can talk them over on Thursday."


def checked(raw, result="pass", client="out.example.net"):
    """With our MTA's Received line, and with any result for the domain in From, by SPF and by DMARC."""
    domain = read_excerpt(raw).sender.rpartition("@")[2]
    results = f"spf={result} smtp.mailfrom={domain}; dmarc={result} header.from={domain}"
    head = f"Authentication-Results: mx.example.com; {results}\r\n" if result else ""
    return f"{head}Received: from {client} ({client} [198.51.100.1]) by mx.example.com\r\n".encode() + raw


def note(sender, result="pass", text=NOTE, **headers):
    """`sender` may have a display name. With no result, nobody has checked it."""
    address = parseaddr(sender)[1]
    raw = letter("Figures", text, address, **headers)
    raw = raw.replace(f"From: {address}".encode(), f"From: {sender}".encode(), 1)
    return checked(raw, result) if result else raw


class CheckingSite(Site):
    def __init__(self, folder, **settings):
        super().__init__(
            folder, domains=["example.com"], policy={"authserv_id": "mx.example.com"}, **settings
        )

    def facts(self, raw, *to):
        return set(self.service.scan(raw, Envelope("", to or (USER,))).excerpt.facts)

    def send(self, to, sender=USER, raw=None):
        """Returns the Message-ID."""
        raw = raw or note(sender, None, to=to, number=int(self.clock.now()))
        self.service.sent(raw, Envelope(parseaddr(sender)[1], (parseaddr(to)[1],), trusted=True))
        self.settle()
        return parse(raw)["Message-ID"]

    def hear_for_weeks(self, raw, *to):
        for _ in range(3):
            self.deliver(raw, *to)
            self.settle()
            self.clock.sleep(8 * DAY)

    def settle(self):
        self.catch_up()
        self.clock.sleep(10)
        self.catch_up()


def mistakes_after_import(folder, mail, checks):
    """Imports a third of the (label, raw) pairs, and gets the rest live, with every mistake reported.

    `checks` says whether each live third is checked. Results do not depend on the label: of both, 85% pass,
    10% have no policy and 5% fail. Returns the ham tagged and the spam missed in the last third.
    """
    site, third, chance = CheckingSite(folder), len(mail) // 3, random.Random(1)
    for label in ("ham", "spam"):
        site.learn(label, *(raw for own, raw in mail[:third] if own == label), source=Source.IMPORT)
    for number, is_checked in enumerate(checks, 1):
        mistakes = Counter()
        for label, raw in mail[number * third : (number + 1) * third]:
            (result,) = chance.choices(("pass", "none", "fail"), (85, 10, 5))
            scan = site.service.scan(checked(raw, is_checked and result), Envelope("", (USER,)))
            site.service.remember(scan)
            site.clock.sleep(1800)
            if scan.verdict.label != label:
                mistakes[label] += 1
                site.store.lessons.append(
                    [make_lesson(scan.excerpt, label, Source.REPORT, site.clock.now(), USER)]
                )
            site.catch_up()
    return mistakes["ham"], mistakes["spam"]
