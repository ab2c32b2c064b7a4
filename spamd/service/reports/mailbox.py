"""The remembered mail that one user got, which is all that their reports can be matched to."""

from collections.abc import Sequence

import numpy as np
import numpy.typing as npt

from spamd.mail.excerpt import Excerpt
from spamd.service.users.names import Users
from spamd.service.users.readers import Readers
from spamd.service.users.recipients import Recipient, recipient
from spamd.store.records import ADMIN, Mail
from spamd.store.remembered import RememberedMail


class Mailbox:
    def __init__(self, remembered: RememberedMail, users: Users, names: Sequence[str]) -> None:
        """`names` are the user's, and then those of the shared addresses that they read."""
        self._remembered, self._users, self._names = remembered, users, names
        self._index: npt.NDArray[np.void] | None = None
        self.seen: dict[str, Mail] = {}

    def sketches(self) -> tuple[npt.NDArray[np.bytes_], npt.NDArray[np.uint32]]:
        if self._index is None:
            self._index = self._remembered.index(*self._names)
        return self._index["id"], self._index["anchors"]

    def excerpts(self, ids: Sequence[str]) -> dict[str, Excerpt]:
        found = self._remembered.get(ids)
        own = {key: pair for key, pair in found.items() if self.recipient_of(pair[0])}
        self.seen.update((key, mail) for key, (mail, _) in own.items())
        return {key: excerpt for key, (_, excerpt) in own.items()}

    def recipient_of(self, mail: Mail) -> Recipient | None:
        """As which of its recipients the user got it."""
        sent_to = mail.recipients
        return next((recipient(self._users, x, sent_to[x]) for x in self._names if x in sent_to), None)


class Mailboxes:
    def __init__(self, remembered: RememberedMail, users: Users, readers: Readers) -> None:
        self._remembered, self._users, self._readers = remembered, users, readers

    def of(self, user: str) -> Mailbox:
        shared = self._readers.shared_with(user) if user != ADMIN else []
        return Mailbox(self._remembered, self._users, [user, *shared])
