"""The processes that run one set of settings: a trainer, the workers and the dashboard."""

import functools
import socket
from collections.abc import Callable

from spamd.config.settings import Settings
from spamd.daemon import log_lines, worker
from spamd.daemon.children import Child, Lifeline, Tether
from spamd.daemon.shared_model import SharedModel
from spamd.daemon.sockets import Sockets
from spamd.daemon.training import Training
from spamd.doors.web.vitals import Vitals
from spamd.service.clock import Clock
from spamd.service.counters import Counters
from spamd.service.service import Service
from spamd.store.store import Store

WORKER_PATIENCE, TRAINER_PATIENCE = 60, 600  # seconds without a sign of life
# After which /healthz says so. One of the trainer's steps may be a checkpoint, or an hour's silence.
WORKER_STALLED_SECONDS, TRAINER_STALLED_SECONDS = 5 * worker.BEAT_SECONDS, 60


class Crew:
    def __init__(
        self, settings: Settings, sockets: Sockets, lifeline: Lifeline, new_counters: Callable[[], Counters]
    ) -> None:
        self.settings = settings
        self.children: list[Child] = []
        self.listening: dict[str, socket.socket] = {}
        self._sockets, self._lifeline, self._new_counters = sockets, lifeline, new_counters
        self._model = SharedModel(settings)

    def start_trainer(self) -> None:
        self._start("trainer", [], self._train, TRAINER_PATIENCE)

    def start_doors(self) -> None:
        """The dashboard has a process of its own, so that no query of the admin's holds up mail."""
        self.listening = self._sockets.open(self.settings)
        mail_doors = [name for name in self.listening if name != "web"]
        plan = {f"worker {n + 1}": mail_doors for n in range(self.settings.workers)}
        for name, doors in (plan | {"dashboard": ["web"]} if "web" in self.listening else plan).items():
            self._start(name, doors, functools.partial(self._serve, doors), WORKER_PATIENCE)

    def _train(self, store: Store, counters: Counters, link: Tether) -> None:
        Training(self.settings, store, self._model, counters).run(link)

    def _serve(self, doors: list[str], store: Store, counters: Counters, link: Tether) -> None:
        service = Service(self.settings, store, self._model.current, Clock(), counters, log_lines.info)
        worker.serve(service, {name: self.listening[name] for name in doors}, link, self._vitals)

    def _vitals(self) -> Vitals:
        """For the dashboard, which is forked last and so shares every other child's tether."""
        workers = [child.link for child in self.children if child.name.startswith("worker")]
        stalled = sum(link.is_stalled(WORKER_STALLED_SECONDS) for link in workers)
        is_trainer_stalled = self.children[0].link.is_stalled(TRAINER_STALLED_SECONDS)
        has_faults = any(child.link.has_fault for child in self.children)
        return Vitals(len(workers), stalled, has_faults, self._model.epoch, is_trainer_stalled)

    def _start(
        self, name: str, doors: list[str], run: Callable[[Store, Counters, Tether], None], patience: float
    ) -> None:
        counters = self._new_counters()

        def main(link: Tether) -> None:
            self._sockets.close_in_child([self.listening[door] for door in doors])
            run(Store(self.settings.database), counters, link)

        self.children.append(Child(name, main, self._lifeline, patience))
        self.children[-1].start()
