"""Whether senders can be checked."""

from collections.abc import Iterator

from spamd.config.settings import Settings
from spamd.setup.finding import Finding, ok, problem, warning

_TURN_ON = "Set `dns: {resolvers: [system]}`"


def check_dns(settings: Settings) -> Iterator[Finding]:
    if settings.dns.resolvers:
        yield from _check_lookups(settings)
        return
    if settings.dns.address_lists or settings.dns.domain_lists:
        yield warning("no block list is asked, since dns.resolvers is empty", _TURN_ON)
    if settings.policy.allow and settings.milter.listen:
        yield problem(
            "policy.allow does nothing by milter, where the MTA's results look like a forger's", _TURN_ON
        )


def _check_lookups(settings: Settings) -> Iterator[Finding]:
    from spamd.senders import diagnosis

    fix, domain = "Name one that works in dns.resolvers", next(iter(settings.domains), "example.com")
    resolvers = diagnosis.resolvers_of(settings.dns)
    working = [resolver for resolver in resolvers if diagnosis.answers(resolver, domain)]
    for resolver in resolvers:
        if resolver in working:
            yield ok(f"the resolver {resolver} answers")
        else:
            yield warning(f"the resolver {resolver} does not answer", fix)
    if not working:
        yield problem("no resolver answers, so no sender is checked", fix)
        return
    for zones, of_addresses in ((settings.dns.address_lists, True), (settings.dns.domain_lists, False)):
        for zone in zones:
            name, trouble = diagnosis.examine_list(working, zone, of_addresses)
            if trouble:
                yield warning(
                    f"the block list {name} {trouble}",
                    "Check its name, its kind and its terms. Many lists turn away public resolvers",
                )
            else:
                yield ok(f"the block list {name} answers")
