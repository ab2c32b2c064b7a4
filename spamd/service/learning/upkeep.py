"""The duties that one node does for all: checkpoints, learning from silence, expiry and noticing drift."""

import logging
import socket
from typing import TYPE_CHECKING

from spamd.config.settings import Settings
from spamd.service.clock import Clock
from spamd.service.learning.retention import expire
from spamd.service.learning.silence import learn_from_silence
from spamd.service.learning.timekeeping import believed_time
from spamd.service.learning.trainer import Trainer
from spamd.store.leases import UPKEEP
from spamd.store.records import Lesson
from spamd.store.store import Store

if TYPE_CHECKING:
    from spamd.model.fitting.drift import DriftDetector

log = logging.getLogger(__name__)

LEASE_SECONDS = 30
RENEW_SECONDS = 10
HOUSEKEEPING_SECONDS = 3600
# A restart replays what the last checkpoint lacks. So save after a few lessons once they stop
# coming, after many if they don't, and after a while in any case.
SAVE_WHEN_IDLE, SAVE_WHEN_BUSY, SAVE_SECONDS = 50, 5000, 600
IDLE_SECONDS = 2
RETRY_SECONDS = 300


class Upkeep:
    def __init__(self, settings: Settings, store: Store, clock: Clock) -> None:
        self._settings, self._store, self._clock = settings, store, clock
        # The same after a restart, which so takes its lease back at once.
        listener = next(iter(settings.listeners.values()), None)
        self._node = f"{socket.gethostname()} {listener and listener.listen}"
        self._is_ours = False
        self._claimed_at = float("-inf")
        self._start_timers(clock.now())
        self._expiring = False
        self._outcomes: list[bool] = []
        self._drift: DriftDetector | None = None

    def _start_timers(self, now: float) -> None:
        self._saved_at = self._save_after = self._learned_at = now
        self._next_housekeeping = now + LEASE_SECONDS

    def observe(self, lesson: Lesson, was_right: bool) -> None:
        self._learned_at = self._clock.now()
        if self._is_ours and lesson.teacher:  # the admin's come in no order of time
            self._outcomes.append(was_right)

    def is_due(self, trainer: Trainer) -> bool:
        renew = abs(self._clock.now() - self._claimed_at) >= RENEW_SECONDS
        return renew or (self._is_ours and (self._expiring or self._should_save(trainer)))

    def work(self, trainer: Trainer) -> None:
        """Does one short piece. After a failure, nothing is due until the lease is next renewed."""
        if (now := self._clock.now()) < self._claimed_at:  # the clock was set back
            self._start_timers(now)
        self._claimed_at, self._is_ours = now, False
        if not self._store.leases.claim(UPKEEP, self._node, now, LEASE_SECONDS):
            return
        believed = believed_time(self._store.timeline, now)
        if self._should_save(trainer):
            self._save_after = now + RETRY_SECONDS  # if it fails for lack of room, expiry must get its turn
            trainer.save(now)
            self._saved_at = self._save_after = now
        elif self._expiring:
            self._expiring = expire(self._store, self._settings.retention, believed)
        elif now >= self._next_housekeeping and not trainer.behind:
            self._next_housekeeping, self._expiring = now + HOUSEKEEPING_SECONDS, True
            self._watch_for_drift(now)
            if learned := learn_from_silence(self._settings, self._store, trainer.model, believed):
                log.info("learned %d messages from silence", learned)
        self._is_ours = True

    def resign(self, trainer: Trainer) -> None:
        if self._is_ours:
            trainer.save(self._clock.now())
            self._store.leases.release(UPKEEP, self._node)

    def _should_save(self, trainer: Trainer) -> bool:
        if trainer.is_outdated or trainer.at == trainer.saved or not trainer.at.position:
            return False
        now, unsaved = self._clock.now(), trainer.at.position - trainer.saved.position
        if now < self._save_after:
            return False
        is_idle = now - self._learned_at >= IDLE_SECONDS
        return (
            trainer.at.epoch != trainer.saved.epoch
            or unsaved >= (SAVE_WHEN_IDLE if is_idle else SAVE_WHEN_BUSY)
            or now - self._saved_at >= SAVE_SECONDS
        )

    def _watch_for_drift(self, now: float) -> None:
        outcomes, self._outcomes = self._outcomes, []
        if outcomes and self._drift is None:
            from spamd.model.fitting.drift import DriftDetector

            self._drift = DriftDetector()
        for was_right in outcomes:
            if self._drift and self._drift.update(was_right):
                log.warning(
                    "drift: the model now gets %.1f%% of its lessons wrong", 100 * self._drift.error_rate
                )
                self._store.history.note_drift(now, self._drift.error_rate)
