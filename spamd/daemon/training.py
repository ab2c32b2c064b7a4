"""The trainer process: follows the lesson log into the shared model, and rebuilds it when it must."""

import logging
import signal
import time

from spamd.daemon.children import Tether
from spamd.daemon.outage import Outage
from spamd.daemon.shared_model import SharedModel
from spamd.service.learning.trainer import Trainer
from spamd.service.learning.upkeep import Upkeep
from spamd.service.service import Service
from spamd.store.migrate import migrate

log = logging.getLogger(__name__)

POLL_SECONDS = 0.2
CATCH_UP_SECONDS = 1.5  # at start; after that mail is scored from the checkpoint while the rest is learned


class Training:
    def __init__(self, service: Service, shared: SharedModel) -> None:
        self._service, self._shared = service, shared
        self._upkeep = Upkeep(service)
        self._live: Trainer | None = None
        self._next: Trainer | None = None
        self._publish_by = float("inf")
        self._stopping = False

    def run(self, link: Tether) -> None:
        signal.signal(signal.SIGTERM, self._stop)
        learning, upkeep = (Outage(task, self._service.counters) for task in ("read lessons", "keep house"))
        while not self._stopping:
            link.beat()
            busy = False
            with learning.survived():
                busy = self._learn()
            if self._live or not busy:  # without a database, mail is better untagged than stuck
                link.ready()
            if self._live and self._upkeep.is_due(self._live):
                with upkeep.survived():
                    self._upkeep.work(self._live)
            if not busy:
                time.sleep(POLL_SECONDS)
        if self._live:
            with upkeep.survived():
                self._upkeep.resign(self._live)

    def _stop(self, *_: object) -> None:
        self._stopping = True

    def _learn(self) -> bool:
        """One batch for the live model, so that a report never waits for a rebuild, and one for the next."""
        busy = bool(self._live and self._live.step())
        if self._next is None and (self._live is None or self._live.is_outdated):
            self._next = self._begin()
        if self._next is None:
            return busy
        self._next.step()
        if not self._next.behind or time.monotonic() > self._publish_by:
            self._publish(self._next)
        elif self._live and self._next.is_outdated:
            self._next = None
        return True

    def _begin(self) -> Trainer:
        migrate(self._service.store.database)  # in case it was out of reach at start
        trainer = Trainer(self._service.settings, self._service.store, self._shared.spare())
        is_first = self._live is None
        if trainer.load(outdated_too=is_first):
            self._publish_by = time.monotonic() + CATCH_UP_SECONDS if is_first else float("inf")
        elif trainer.behind:
            log.info("building the model from the lesson log")
        return trainer

    def _publish(self, trainer: Trainer) -> None:
        self._shared.publish()
        self._shared.release_spare()
        self._live, self._next, self._publish_by = trainer, None, float("inf")
        trainer.on_lesson = self._upkeep.observe
        log.info(
            "model loaded at lesson %d%s", trainer.at.position, "" if trainer.model.ready else ", untrained"
        )
