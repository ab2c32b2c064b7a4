"""Which recipients are feedback addresses, and who is writing to them."""

import functools
import re
from dataclasses import dataclass
from urllib.parse import unquote

from spamd.config.settings import Settings
from spamd.mail.excerpt import Excerpt
from spamd.mail.provenance import Provenance
from spamd.service.envelope import Envelope
from spamd.service.users.names import Users, addresses_in, domain_of, normal, own_domains
from spamd.service.users.secret_keys import KEY_PATTERN

_MAILTO = re.compile(r"""mailto:([^\s"'?>\]]+)""", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class FeedbackAddress:
    label: str
    domain: str
    key: str | None


class Addresses:
    def __init__(self, settings: Settings, users: Users) -> None:
        self.users = users
        self._domains = frozenset(own_domains(settings))
        self._has_keys = settings.feedback.secret_addresses
        self._labels = {normal(x).removesuffix("@"): label for x, label in settings.feedback_names.items()}
        self.parse = functools.lru_cache(1024)(self._parse)

    def _parse(self, recipient: str) -> FeedbackAddress | None:
        """What the address would mean, from someone who may use it."""
        local, _, domain = normal(recipient).rpartition("@")
        name, _, detail = local.partition("+")
        label = self._labels.get(f"{name}@{domain}")
        if label is None and (domain in self._domains or not self._domains):
            label = self._labels.get(name)
        key = detail if self._has_keys and re.fullmatch(KEY_PATTERN, detail) else None
        return FeedbackAddress(label, domain, key) if label else None

    def is_open_to(self, address: FeedbackAddress, envelope: Envelope, provenance: Provenance | None) -> bool:
        if address.key or not envelope.trusted:
            return bool(address.key)
        if self._domains:
            return True
        names = [envelope.sender, envelope.login]
        names += [provenance.login, provenance.resent_from] if provenance else []
        return any(address.domain == domain_of(normal(name)) for name in names if name)

    def is_lured_by(self, original: Excerpt, label: str) -> bool:
        """Whether answering the message, or clicking in it, would report it with this label."""
        links = map(unquote, _MAILTO.findall(f"{original.text} {original.markup.decode(errors='replace')}"))
        named = (*addresses_in(original, "from", "reply-to", "mail-followup-to", "to", "cc"), *links)
        return any((address := self.parse(x)) and address.label == label and not address.key for x in named)

    def author(self, envelope: Envelope, provenance: Provenance, home: str = "") -> str:
        """The user behind trusted mail. A redirect may keep a stranger as its envelope sender."""
        sender = provenance.resent_from or envelope.sender
        if self.is_ours(envelope.sender, home) and not self.is_ours(sender, home):
            sender = envelope.sender
        login = envelope.login or provenance.login
        if not login:
            return self.users.of_login(sender, home) if sender else ""
        domain = domain_of(normal(sender))
        return self.users.of_login(login, domain if not home or self.is_ours(sender, home) else home)

    def is_ours(self, address: str, home: str) -> bool:
        domain = domain_of(normal(address))
        return domain == home or domain in self._domains
