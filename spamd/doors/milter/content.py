"""A message put together again from a milter's events."""

import io

from spamd.doors.listening.spool import Overflow, Spool

ALWAYS_HELD = 1 << 16  # of the start of a message, and of its end, whatever the limits say


class Content:
    """The MTA keeps the real message. So past the limits we hold its two ends, and can still score it."""

    def __init__(self, spool: Spool, size_limit: int) -> None:
        self.overflow: Overflow | None = None
        self.lacks_headers = False
        self._spool, self._size_limit = spool, size_limit
        self._fields: list[bytes] = []  # since the last `settle`
        self._start = io.BytesIO()
        self._end = b""
        self._has_body = False

    def add_field(self, field: bytes) -> None:
        """Without its line end."""
        self._fields.append(field)

    def settle(self) -> None:
        """Count the header fields that have come against the limits."""
        if self._fields and not self._has_body:
            block = b"\n".join([*self._fields, b""]).replace(b"\0", b"")
            self._hold(block.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n"))
            self.lacks_headers = bool(self._end)
        self._fields.clear()

    def add_body(self, chunk: bytes) -> None:
        if not self._has_body:
            self.settle()
            self._has_body = True
            self._start.write(b"\r\n")
        self._hold(chunk)

    def finish(self, top: bytes) -> bytes:
        """All that is held, under one more header field. It is moved down in place, and so held only once."""
        self._start.write(self._end + top)
        with self._start.getbuffer() as held:
            held[len(top) :] = held[: -len(top)]
            held[: len(top)] = top
        return self._start.getvalue()

    def _hold(self, chunk: bytes) -> None:
        if self.overflow is None:
            size = self._start.tell() + len(chunk)
            if size > self._size_limit:
                self.overflow = Overflow.TOO_LARGE
            elif not self._spool.charge(len(chunk)):
                self.overflow = Overflow.NO_ROOM
        room = len(chunk) if self.overflow is None else max(ALWAYS_HELD - self._start.tell(), 0)
        self._start.write(chunk[:room])
        if room < len(chunk):
            self._end = (self._end + chunk[room:])[-ALWAYS_HELD:]
