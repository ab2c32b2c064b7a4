"""A message on its way in, held within the size limit and the worker's budget."""

import enum
import io

from spamd.doors.listening.gate import Gate


class Overflow(enum.Enum):
    TOO_LARGE = "Message is larger than the size limit"  # permanent
    NO_ROOM = "Too much mail at once, try again later"  # temporary


class Spool:
    """After an overflow it holds nothing and drops the rest, so the door can read on and then refuse."""

    def __init__(self, gate: Gate) -> None:
        self.overflow: Overflow | None = None
        self._gate = gate
        self._held = 0
        self._content = io.BytesIO()

    def foresee(self, size: int) -> Overflow | None:
        """What a message of this announced size would meet now. A mere claim reserves nothing."""
        if size > self._gate.limits.message_size:
            return Overflow.TOO_LARGE
        return None if self._gate.has_room(self._held, size) else Overflow.NO_ROOM

    def charge(self, size: int) -> bool:
        """Count bytes against the budget until `clear`, if they fit."""
        if not self._gate.has_room(self._held, size):
            return False
        self._held += size
        self._gate.buffered += size
        return True

    def add(self, chunk: bytes) -> None:
        if self.overflow:
            return
        if self._content.tell() + len(chunk) > self._gate.limits.message_size:
            self.clear(Overflow.TOO_LARGE)
        elif self.charge(len(chunk)):
            self._content.write(chunk)
        else:
            self.clear(Overflow.NO_ROOM)

    def content(self) -> bytes:
        """The message so far. BytesIO hands over its own buffer, so this copies nothing."""
        return self._content.getvalue()

    def clear(self, overflow: Overflow | None = None) -> None:
        self._gate.buffered -= self._held
        self._held = 0
        self._content = io.BytesIO()
        self.overflow = overflow
