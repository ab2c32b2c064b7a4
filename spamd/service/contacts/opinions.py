"""What reports and the admin's lessons say about senders."""

from spamd.likeness.fingerprint import Fingerprint, sender_hash
from spamd.store.records import ADMIN


class Opinions:
    """Each teacher's last word on each address. One thread may add while others ask."""

    def __init__(self) -> None:
        self._is_junk: dict[tuple[int, bool], dict[str, bool]] = {}

    def add(self, of: Fingerprint, teacher: str, is_junk: bool) -> None:
        key = of.sender, bool(of.proof)
        self._is_junk[key] = self._is_junk.get(key, {}) | {teacher: is_junk}

    def on(self, address: str, is_proven: bool) -> dict[str, bool]:
        """Whether each teacher called it junk. A forgery says nothing about the address's real mail."""
        return self._is_junk.get((sender_hash(address), is_proven), {}) if self._is_junk else {}


def objects(opinions: dict[str, bool], user: str | None) -> bool:
    """Whether the word that counts for this user is a complaint."""
    return opinions.get(user or ADMIN, opinions.get(ADMIN, False))
