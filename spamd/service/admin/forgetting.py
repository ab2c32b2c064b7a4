"""Forgets a user."""

import re

import msgspec

from spamd.config.settings import Settings
from spamd.failures import StoreUnavailable
from spamd.mail.excerpt import Excerpt
from spamd.service.users.names import Users, addresses_in, home_domain
from spamd.store.records import Lesson
from spamd.store.store import Store
from spamd.store.users.erasure import Erased, erase_user

_RECEIVED_FOR = re.compile(rb"(?im)^received:.*?\sfor\s<?([^\s<>;@]+@[^\s<>;]+)")  # RFC 5321 4.4


def forget(settings: Settings, store: Store, user: str, now: float) -> Erased:
    """Returns only when nothing is left, in SQLite's files either. After a failure it can be repeated."""
    ownership = _Ownership(settings, store, user)
    erased = erase_user(store, user, ownership.covers, now)
    try:
        store.database.scrub()
    except StoreUnavailable as failure:
        raise StoreUnavailable(
            f"the mail of {user} is out of use, but its text may still be on disk: {failure}. Run this again"
        ) from None
    return erased


class _Ownership:
    """Whether a lesson that the admin gave came from one user's mailbox, by the best evidence that it has."""

    def __init__(self, settings: Settings, store: Store, user: str) -> None:
        self._users, self._home = Users(settings.aliases), home_domain(settings)
        self._mail, self._user = store.mail, user

    def covers(self, lesson: Lesson) -> bool:
        try:
            return self._covers(lesson)
        except msgspec.DecodeError:  # it teaches nothing, and nobody can tell whose text it holds
            return True

    def _covers(self, lesson: Lesson) -> bool:
        if lesson.mail_id and (known := self._mail.get([lesson.mail_id])):
            return known[lesson.mail_id][0].users == self._user
        if not lesson.owner:
            return self._is_addressed(lesson)
        owner = self._users.of_login(lesson.owner, self._home)
        login, _, domain = owner.partition("@")
        if login != self._user.partition("@")[0]:
            return False
        # A folder's name may lack the domain, and local delivery may write the host's name in its place.
        return owner == self._user or not domain or self._is_addressed(lesson)

    def _is_addressed(self, lesson: Lesson) -> bool:
        excerpt = Excerpt.decode(lesson.excerpt)
        envelope = {
            self._users.of(x.decode(errors="replace")) for x in _RECEIVED_FOR.findall(excerpt.headers)
        }
        to, cc = (set(map(self._users.of, addresses_in(excerpt, *x))) for x in (("to", "bcc"), ("cc",)))
        is_a_colleagues_copy = not envelope.isdisjoint(to | cc)
        return self._user in envelope or (self._user in to and not is_a_colleagues_copy)
