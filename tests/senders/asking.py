"""What the tests of this package share."""

from spamd.config.dns import DnsSettings
from spamd.mail.reader import read_excerpt
from spamd.senders.inquiry import Verifier
from tests.rigs import letters

SERVER, STRANGER = "192.0.2.1", "198.51.100.9"
NOTE = letters.letter("Saturday  noon", "Shall we  meet at ten? \n\nGrüße,\nAnn\n", "ann@example.org")


def verifier(dns, **lists):
    return Verifier(DnsSettings(resolvers=(dns.address,), **lists), ["example.com"])


async def checked(by, raw=NOTE, client=SERVER, sender="ann@example.org", helo="out.example.org"):
    return await by.begin(client, helo, sender).finish(raw, read_excerpt(raw))


async def results(dns, *arguments, **options):
    return set((await checked(verifier(dns), *arguments, **options)).authentication)
