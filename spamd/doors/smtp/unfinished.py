"""Deferred messages that some recipients have already, so that the MTA's retry reaches only the others."""

import hashlib

from spamd.doors.smtp.reply import Reply

MOST_MESSAGES = 1000


class Unfinished:
    """A message is known by all its bytes, the MTA's Received line among them.

    Only this process knows, so a restart or another worker may repeat a copy. None can be lost.
    """

    def __init__(self) -> None:
        self._accepted: dict[bytes, dict[str, Reply]] = {}

    def take(self, raw: bytes) -> dict[str, Reply]:
        """The recipients who have the message, each with the next hop's reply."""
        return self._accepted.pop(_digest(raw), {}) if self._accepted else {}

    def keep(self, raw: bytes, accepted: dict[str, Reply]) -> None:
        if accepted:
            self._accepted[_digest(raw)] = accepted
        if len(self._accepted) > MOST_MESSAGES:
            del self._accepted[next(iter(self._accepted))]


def _digest(raw: bytes) -> bytes:
    return hashlib.sha256(raw).digest()
