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
from spamd.service.clock import Clock
from spamd.service.counters import Counters
from spamd.service.service import Service
from spamd.store.store import Store

WORKER_PATIENCE, TRAINER_PATIENCE = 60, 600  # seconds without a sign of life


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
        self._start(
            "trainer", [], lambda service, link: Training(service, self._model).run(link), TRAINER_PATIENCE
        )

    def start_doors(self) -> None:
        """The dashboard has a process of its own, so that no query of the admin's holds up mail."""
        self.listening = self._sockets.open(self.settings)
        mail_doors = [name for name in self.listening if name != "web"]
        plan = {f"worker {n + 1}": mail_doors for n in range(self.settings.workers)}
        for name, doors in (plan | {"dashboard": ["web"]} if "web" in self.listening else plan).items():
            self._start(name, doors, functools.partial(self._serve, doors), WORKER_PATIENCE)

    def _serve(self, doors: list[str], service: Service, link: Tether) -> None:
        worker.serve(service, {name: self.listening[name] for name in doors}, link)

    def _start(
        self, name: str, doors: list[str], run: Callable[[Service, Tether], None], patience: float
    ) -> None:
        counters = self._new_counters()

        def main(link: Tether) -> None:
            self._sockets.close_in_child([self.listening[door] for door in doors])
            store = Store(self.settings.database)
            run(Service(self.settings, store, self._model.current, Clock(), counters, log_lines.info), link)

        self.children.append(Child(name, main, self._lifeline, patience))
        self.children[-1].start()
