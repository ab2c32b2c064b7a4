"""Noticing mail that comes back to us, without adding anything to it.

A stranger can forge any header, and honest mail does return through lists and forwarders. So every
sign here passes with time, and a mistake can delay a message but never lose it.
"""

import collections
import hashlib
import itertools
import re
import socket
import time
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz

from spamd.config.settings import Settings

TOP = 8192  # bytes of a message in which the last laps show
HOLD_SECONDS = 3 * 3600  # at one lap per hold, Postfix's 50 hops outlast its five days in the queue
MAX_LAPS = 5
LAP_SECONDS = 240  # shorter than Postfix's first retry
MAX_NESTING = 10
RECENT_IDS = 2048

_RECEIVED = re.compile(rb"^Received:.*(?:\n[ \t].*)*", re.M)
_ID = re.compile(rb"X-Spam-Id: ([0-9a-f]{32})")


@dataclass(frozen=True, slots=True)
class Name:
    """What a listener calls itself in its greeting and to the next hop, alike in every worker."""

    role: str
    site: str

    @classmethod
    def of(cls, role: str, settings: Settings) -> "Name":
        place = f"{socket.gethostname()} {settings.inbound.listen} {settings.outbound.listen}"
        return cls(role, f"spamd-{hashlib.sha256(place.encode()).hexdigest()[:10]}.internal")

    @property
    def host(self) -> str:
        return f"{self.role}.{self.site}"


class LoopWatch:
    def __init__(self, name: Name) -> None:
        self._host = name.host
        self._mark = name.host.encode()
        self._laps: collections.OrderedDict[str, tuple[int, float]] = collections.OrderedDict()
        self._waiting: collections.Counter[Hashable] = collections.Counter()

    def origin(self, xforward: Mapping[str, str]) -> Hashable | None:
        """What stays the same each time that an MTA which filters before its queue calls us back."""
        if xforward.get("HELO") == self._host:
            return self._host
        return tuple(xforward.values()) if "PORT" in xforward else None

    def enter(self, request: Hashable) -> bool:
        """Note a RCPT that waits for the next hop. False if the same one is nested too deep."""
        if self._waiting[request] >= MAX_NESTING:
            return False
        self._waiting[request] += 1
        return True

    def leave(self, request: Hashable) -> None:
        self._waiting[request] -= 1
        if not self._waiting[request]:
            del self._waiting[request]

    def laps(self, raw: bytes) -> int:
        """How often the message has just been through here, as far as we can tell."""
        if raw.find(self._mark, 0, TOP // 4) >= 0 and self._came_straight_back_twice(raw):
            return MAX_LAPS
        match = _ID.search(raw, 0, TOP // 4)
        laps, when = self._laps.get(match[1].decode(), (0, 0.0)) if match else (0, 0.0)
        return laps if laps and time.monotonic() - when < LAP_SECONDS else 0

    def note(self, spam_id: str, laps: int) -> None:
        """A message goes on under this id, having been here `laps` times before."""
        self._laps[spam_id] = (laps + 1, time.monotonic())
        if len(self._laps) > RECENT_IDS:
            self._laps.popitem(last=False)

    def _came_straight_back_twice(self, raw: bytes) -> bool:
        """The MTA puts our name in its Received line, and the date in the topmost one is its own."""
        lines = [match[0] for match in itertools.islice(_RECEIVED.finditer(raw, 0, TOP), 2)]
        if len(lines) < 2 or not all(self._mark in line for line in lines):
            return False
        try:
            date = parsedate_tz(lines[0].rpartition(b";")[2].decode("latin-1"))
            return date is not None and abs(time.time() - mktime_tz(date)) < HOLD_SECONDS
        except (ValueError, OverflowError):
            return False
