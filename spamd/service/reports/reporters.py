"""Who sent a report, and how sure that is."""

from dataclasses import dataclass

from spamd.config.settings import Settings
from spamd.forwards.head import ReportHead
from spamd.service.envelope import Envelope
from spamd.service.users.addresses import Addresses, FeedbackAddress
from spamd.service.users.names import domain_of
from spamd.service.users.secret_keys import digest
from spamd.store.store import Store


class Ignored(Exception):
    """A report that teaches nothing and gets no refusal. The text is for the log."""


@dataclass(frozen=True, slots=True)
class Reporter:
    user: str
    may_bounce: bool  # the MTA bounces a refusal to the envelope sender, who in a redirect is the spammer
    is_doubtful: bool = False  # a rule passed on inbound mail without a login, so a stranger named this user
    is_revoked: bool = False


class Reporters:
    def __init__(self, settings: Settings, store: Store, addresses: Addresses) -> None:
        self._store, self._addresses = store, addresses
        self._has_domains = bool(settings.domains)

    def of(self, head: ReportHead, envelope: Envelope, target: FeedbackAddress) -> Reporter:
        provenance = head.provenance
        # A user may redirect a fake bounce, and the redirect keeps its headers and its null sender.
        if not provenance.resent_from and (provenance.automatic or not envelope.sender):
            raise Ignored("bounces and automatic replies never teach")
        is_redirect = bool(provenance.resent_from or head.spam_id)
        if target.key:
            keys = self._store.people.keys(digest(target.key))
            if not keys:
                raise Ignored("nobody was given that secret address")
            may_bounce = not is_redirect and self._addresses.is_ours(envelope.sender, domain_of(keys[0].user))
            return Reporter(keys[0].user, may_bounce, is_revoked=keys[0].revoked)
        user, login = (
            self._addresses.author(envelope, provenance, target.domain),
            envelope.login or provenance.login,
        )
        if not user:
            raise Ignored("it names no user")
        if login and self._is_made_up(login, user):
            raise Ignored(
                f'no mail comes here for the domain of {user}. If it is yours, list it in "domains"'
            )
        may_bounce = not is_redirect and self._addresses.is_ours(envelope.sender, domain_of(user))
        return Reporter(user, may_bounce, is_doubtful=not login and head.spam_id is not None)

    def _is_made_up(self, login: str, user: str) -> bool:
        """Without `domains`, a login with no domain gets the one that it writes to, which could be any."""
        is_guessed = not self._has_domains and "@" not in self._addresses.users.of(login)
        return is_guessed and self._store.mail.has_only_other_domains(domain_of(user))
