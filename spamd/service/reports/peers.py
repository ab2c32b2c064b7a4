"""Other workers, on any node, may hold mail that a report is about and that is not written yet."""

import secrets
from collections.abc import Callable

from spamd.service.clock import Clock
from spamd.store.roll import RollCall

MEMBER_SECONDS, RENEW_SECONDS = 30, 10
PATIENCE_SECONDS = 2.0  # for a worker that has hung or died
_POLL_SECONDS = 0.02


class Peers:
    """A barrier in the database: one worker asks, and each of the others writes its journal and answers."""

    def __init__(self, roll: RollCall, clock: Clock) -> None:
        self._roll, self._clock = roll, clock
        self._name = secrets.token_hex(8)
        self._joined_at = float("-inf")

    def have_written(self) -> None:
        """Returns once every other worker has written what it holds now, or has had its time to."""
        started = self._clock.now()
        calls = self._roll.call(self._name, started)
        while not self._roll.are_answered(calls) and abs(self._clock.now() - started) < PATIENCE_SECONDS:
            self._clock.sleep(_POLL_SECONDS)

    def answer_after(self, write: Callable[[], None]) -> None:
        """Answers only the calls that came before `write` began."""
        if abs((now := self._clock.now()) - self._joined_at) >= RENEW_SECONDS:
            self._roll.join(self._name, now, MEMBER_SECONDS)
            self._joined_at = now
        call = self._roll.unanswered(self._name)
        write()
        if call:
            self._roll.answer(self._name, call)

    def leave(self) -> None:
        self._roll.leave(self._name)
