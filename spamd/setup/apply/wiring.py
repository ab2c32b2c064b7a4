"""Which of the site's Postfix entries get which options, so that its own rules and milters still apply."""

import re
import socket
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from spamd.config.addresses import parse_listen, parse_relay
from spamd.config.postfix_tools import words
from spamd.config.settings import Settings
from spamd.setup import master_cf
from spamd.setup.apply.draft import Draft
from spamd.setup.apply.record import NotUnderstood, Option
from spamd.setup.checks.address_checks import reject_unlisted_but_feedback
from spamd.setup.checks.postfix_checks import RESTRICTIONS, demands_login
from spamd.setup.postconf import Daemon, Postconf
from spamd.setup.routes import place_of

FILTERS = ("content_filter", "smtpd_proxy_filter")
_RELAY = "smtpd_relay_restrictions"
_ONLY_USERS = "permit_mynetworks, permit_sasl_authenticated, reject"


@dataclass(slots=True)
class Wiring:
    entries: list[master_cf.Entry] = field(default_factory=list)
    options: list[Option] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def plan_wiring(settings: Settings, postfix: Postconf, draft: Draft, done: Collection[str]) -> Wiring:
    """`done` are the services that an earlier run added or changed. They are the admin's now."""
    inbound, outbound, *ours = master_cf.proxy_entries(settings, postfix.traits)
    wiring = Wiring([x for x in ours if x.service not in done])
    theirs = [x for x in postfix.daemons if x.service not in done]
    _check_settings(settings)
    _check_site(postfix, draft.services(), theirs, wiring.entries, [inbound, outbound])
    _check_ports(wiring.entries)
    has_inbound = has_outbound = any(x.endswith(("/inet", "/pass")) for x in done)
    for daemon in (x for x in theirs if x.command == "smtpd" and not any(map(x.words, FILTERS))):
        port = 25 if daemon.kind == "pass" else place_of(daemon.name).port
        has_logins = daemon.parameters["smtpd_sasl_auth_enable"] == "yes"
        is_closed = any(demands_login(daemon.words(name)) for name in RESTRICTIONS)
        if port == 25:
            wiring.options += _filter_options(daemon, draft, inbound)
            has_inbound = True
        elif has_logins and (is_closed or port in (465, 587)):
            wiring.options += _filter_options(daemon, draft, outbound)
            wiring.options += _login_options(settings, daemon, draft, is_closed)
            has_outbound = True
        else:
            wiring.notes.append(
                f"Postfix's {daemon.name} stays unfiltered: it is neither port 25 nor for logins."
            )
    if not has_inbound:
        raise NotUnderstood("Postfix has no smtpd on port 25")
    if not has_outbound:
        wiring.notes.append(
            "Postfix has no submission port with logins, so users cannot report by forwarding. "
            "Once it has one, run this again."
        )
    return wiring


def _check_settings(settings: Settings) -> None:
    for proxy in (settings.inbound, settings.outbound):
        scheme, next_hop = parse_relay(proxy.relay)
        is_plain = settings.inbound.protocol == scheme == "smtp" and not (proxy.tls or proxy.relay_tls)
        if not (
            proxy.listen and is_plain and parse_listen(proxy.listen).host == next_hop.host == "127.0.0.1"
        ):
            raise NotUnderstood("the settings have a proxy that is off, or not plain SMTP on 127.0.0.1")


def _check_site(
    postfix: Postconf,
    services: list[str],
    theirs: list[Daemon],
    new: list[master_cf.Entry],
    fronts: list[master_cf.Entry],
) -> None:
    if not postfix.traits.has_inline_regexp:
        raise NotUnderstood("Postfix is older than 3.7")
    if twice := [x for x in services if services.count(x) > 1]:
        raise NotUnderstood(f"master.cf has two entries for {twice[0]}")
    ports = {place_of(x.name).port for x in new if x.kind == "inet"}
    our_filters = {x.options.get(name) for x in fronts for name in FILTERS}
    for daemon in theirs:
        for name in FILTERS if daemon.command == "smtpd" else FILTERS[: daemon.command == "pickup"]:
            if (value := daemon.parameters[name]) and value not in our_filters:
                raise NotUnderstood(f"Postfix's {daemon.name} has another filter: {name} = {value}")
    for daemon in theirs:
        if daemon.service in (x.service for x in new) or (
            daemon.kind == "inet" and place_of(daemon.name).port in ports
        ):
            raise NotUnderstood(
                f"master.cf already has an entry {daemon.name}, which this command did not add"
            )


def _check_ports(new: list[master_cf.Entry]) -> None:
    """All of Postfix stops if a reload cannot open a port."""
    for place in (place_of(x.name) for x in new if x.kind == "inet"):
        try:
            socket.create_server((place.host, place.port)).close()
        except OSError:
            raise NotUnderstood(f"another program has {place}, where Postfix would take mail back") from None


def _written(daemon: Daemon, draft: Draft, name: str) -> str:
    own = draft.options(daemon.service)
    return own[name] if name in own else draft.inherited(name)


def _option(daemon: Daemon, draft: Draft, name: str, value: str, *added: str) -> Option:
    return Option(daemon.service, name, draft.options(daemon.service).get(name), value, added)


def _listed(*parts: str) -> str:
    return ", ".join(filter(None, (part.strip(", ") for part in parts)))


def _filter_options(daemon: Daemon, draft: Draft, model: master_cf.Entry) -> Iterator[Option]:
    for name, value in model.options.items():
        if name in (*FILTERS, "smtpd_proxy_options"):
            yield _option(daemon, draft, name, value)
        elif name == "smtpd_milters" and daemon.words(name):
            raise NotUnderstood(
                f"before the queue, the milters of Postfix's {daemon.name} would see no message"
            )
        elif name == "receive_override_options" and daemon.skips("address_mappings"):
            rest = [word for word in daemon.words(name) if word != "no_address_mappings"]
            yield _option(daemon, draft, name, ",".join(rest))


def _login_options(settings: Settings, daemon: Daemon, draft: Draft, is_closed: bool) -> Iterator[Option]:
    """What is added permits nothing that the site refuses, except mail to a feedback address."""
    first, last = [master_cf.NOTE_LOGIN], [] if is_closed else [_ONLY_USERS]
    if last and not demands_login([*daemon.words(_RELAY), *words(_ONLY_USERS)]):
        raise NotUnderstood(f"the restrictions of Postfix's {daemon.name} may let in clients without a login")
    unlisted = reject_unlisted_but_feedback(settings)
    if daemon.parameters["smtpd_reject_unlisted_recipient"] == "yes":
        first.append(unlisted)
        yield _option(daemon, draft, "smtpd_reject_unlisted_recipient", "no")
    for name in RESTRICTIONS:
        written = _written(daemon, draft, name)
        value = re.sub(r"\breject_unlisted_recipient\b", lambda _: unlisted, written)
        if name == _RELAY:
            yield _option(daemon, draft, name, _listed(*first, value, *last), *first)
        elif value != written:
            yield _option(daemon, draft, name, value)
