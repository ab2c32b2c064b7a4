"""What the proxy asks of a next hop, whatever its kind. Deadlines are on the loop's clock."""

from collections.abc import Iterable, Mapping
from typing import Protocol

from spamd.doors.smtp.arguments import Path
from spamd.doors.smtp.reply import Reply

Pieces = Iterable[bytes | memoryview]  # of a message; they can be read once


class Delivery(Protocol):
    """One transaction. Every failure of the next hop comes back as a reply."""

    async def add(self, recipient: Path, deadline: float) -> Reply: ...

    async def send(self, message: Pieces, deadline: float) -> list[Reply]:
        """A reply for each recipient that `add` accepted."""

    def close(self) -> None:
        """Give up whatever has not been sent."""


class NextHop(Protocol):
    replies_per_recipient: bool

    def begin(self, sender: Path, xforward: Mapping[str, str]) -> Delivery: ...

    def close(self) -> None: ...
