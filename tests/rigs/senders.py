"""Mail as our MTA has checked it, and a site that believes that MTA."""

from email.utils import parseaddr

from spamd.lesson import DAY
from spamd.service.envelope import Envelope
from tests.rigs.letters import USER, letter, parse
from tests.rigs.site import Site

NOTE = "Thank you for the figures. I will read them tonight, and we can talk them over on Thursday."


def checked(raw, result="pass", client="out.example.net"):
    """With that result for the domain in From, by SPF and by DMARC."""
    domain = parseaddr(str(parse(raw)["From"]))[1].rpartition("@")[2]
    results = f"spf={result} smtp.mailfrom={domain}; dmarc={result} header.from={domain}"
    received = f"Received: from {client} ({client} [198.51.100.1]) by mx.example.com"
    return f"Authentication-Results: mx.example.com; {results}\r\n{received}\r\n".encode() + raw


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
