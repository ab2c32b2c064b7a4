"""The trainer process: follows the lesson log into the shared model, and rebuilds it when it must."""

import ctypes
import logging
import signal
import time

from spamd.config.settings import Settings
from spamd.daemon.children import Tether
from spamd.daemon.outage import Outage
from spamd.daemon.shared_model import SharedModel
from spamd.service.clock import Clock
from spamd.service.counters import Counters
from spamd.service.learning.follower import Follower
from spamd.service.learning.trainer import Trainer
from spamd.service.learning.upkeep import Upkeep
from spamd.store.migrate import migrate
from spamd.store.store import Store

log = logging.getLogger(__name__)

POLL_SECONDS = 0.2
CATCH_UP_SECONDS = 1.5  # at start; after that mail is scored from the checkpoint while the rest is learned


def _return_freed_memory() -> None:
    """glibc keeps what is freed in the midst of its heap until it is told; see malloc_trim(3)."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(ctypes.c_size_t(0))


class Training:
    def __init__(self, settings: Settings, store: Store, shared: SharedModel, counters: Counters) -> None:
        self._settings, self._store, self._shared, self._counters = settings, store, shared, counters
        self._upkeep = Upkeep(settings, store, Clock())
        self._follower = Follower(self._begin, on_switch=self._publish)
        self._publish_by = float("inf")
        self._stopping = False

    def run(self, link: Tether) -> None:
        signal.signal(signal.SIGTERM, self._stop)
        learning, upkeep = (Outage(task, self._counters) for task in ("read lessons", "keep house"))
        live = None
        while not self._stopping:
            link.beat()
            busy = False
            with learning.survived():
                busy = self._follower.step()
                if time.monotonic() > self._publish_by:
                    self._follower.switch()
            live = self._follower.live
            if live or not busy:  # without a database, mail is better untagged than stuck
                link.ready()
            if live and self._upkeep.is_due(live):
                with upkeep.survived():
                    self._upkeep.work(live)
            link.has_fault = learning.is_on or upkeep.is_on
            if not busy:
                if live and live.drop_cache():
                    _return_freed_memory()
                time.sleep(POLL_SECONDS)
        if live:
            with upkeep.survived():
                self._upkeep.resign(live)

    def _stop(self, *_: object) -> None:
        self._stopping = True

    def _begin(self) -> Trainer:
        migrate(self._store.database)  # in case it was out of reach at start
        trainer = Trainer(self._settings, self._store, self._shared.spare())
        is_first = self._follower.live is None
        if trainer.load(outdated_too=is_first):
            self._publish_by = time.monotonic() + CATCH_UP_SECONDS if is_first else float("inf")
        elif trainer.behind:
            log.info("building the model from the lesson log")
        return trainer

    def _publish(self, trainer: Trainer) -> None:
        self._shared.publish(trainer.at.epoch)
        self._publish_by = float("inf")
        trainer.on_lesson = self._upkeep.observe
        log.info(
            "model loaded at lesson %d%s", trainer.at.position, "" if trainer.model.ready else ", untrained"
        )
