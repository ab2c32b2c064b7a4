"""Shares the opening of attachments among senders."""

import asyncio
import contextlib
import time
from collections import Counter
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import NamedTuple

LANES = 2
LONGEST_WAIT_SECONDS = 3.0
SUSPECT_WAIT_SECONDS = 0.4

_REMEMBERED = 1000


class Claimant(NamedTuple):
    client: str
    domain: str
    address: str


@dataclass(eq=False, slots=True)
class _Waiter:
    who: Claimant
    turn: asyncio.Future[bool]
    since: float


class Turns:
    """A sender has one turn at a time, so the other lane is free for everyone else.

    Against a sender who varies the address, the next turn goes to whoever has had the fewest since all was
    quiet, by client, domain and address together. Among equals the newest has it, whose time is not up.
    """

    def __init__(self) -> None:
        self._waiting: list[_Waiter] = []
        self._served: list[Claimant] = []
        self._had: Counter[str] = Counter()

    @contextlib.asynccontextmanager
    async def take(self, who: Claimant) -> AsyncIterator[bool]:
        """Gives False if the turn does not come in time."""
        waiter = _Waiter(who, asyncio.get_running_loop().create_future(), time.monotonic())
        self._waiting.append(waiter)
        self._deal()
        try:
            if not waiter.turn.done():
                await asyncio.wait([waiter.turn], timeout=LONGEST_WAIT_SECONDS)
            self._answer(waiter, False)
            yield waiter.turn.result()
        finally:
            self._answer(waiter, False)
            if waiter.turn.result():
                self._served.remove(who)
                self._deal()

    def send_away(self, who: Claimant) -> None:
        """After an abuse, what waits of this sender gets no turn, and frees the MTA's connections.

        Others from its client or domain may be innocent, and go only after they have waited a while.
        """
        keys, long_ago = {*who} - {""}, time.monotonic() - SUSPECT_WAIT_SECONDS
        for waiter in [*self._waiting]:
            if waiter.who == who or (waiter.since <= long_ago and not keys.isdisjoint(waiter.who)):
                self._answer(waiter, False)

    def _deal(self) -> None:
        if not self._served and len(self._waiting) <= 1:
            self._had.clear()
        while len(self._served) < LANES:
            free = [x for x in reversed(self._waiting) if x.who not in self._served]
            if not free:
                return
            waiter = min(free, key=lambda x: sum(self._had[key] for key in x.who))
            self._served.append(waiter.who)
            if len(self._had) > _REMEMBERED:
                self._had = Counter(dict(self._had.most_common(_REMEMBERED // 2)))
            self._had.update(waiter.who)
            self._answer(waiter, True)

    def _answer(self, waiter: _Waiter, has_turn: bool) -> None:
        if not waiter.turn.done():
            self._waiting.remove(waiter)
            waiter.turn.set_result(has_turn)
