"""The main process. It does no work itself, so it can always answer systemd and replace a child."""

import contextlib
import gc
import itertools
import logging
import mmap
import resource
import select
import signal
import socket
import time
from collections.abc import Callable

from spamd.config.settings import Settings
from spamd.daemon import systemd
from spamd.daemon.children import SIGNALS, Child, Lifeline
from spamd.daemon.crew import Crew
from spamd.daemon.sockets import Sockets
from spamd.failures import Failure, StoreUnavailable
from spamd.features.starter import starter_for
from spamd.mail.domains import load_all_suffixes
from spamd.service.counters import ROW_BYTES, Counters
from spamd.store.store import open_store

log = logging.getLogger(__name__)

RESTART_SECONDS = 1.0  # between starts of a child that keeps dying
STOP_SECONDS = 100.0  # after that, the MTA has given up on the transaction anyway
_COUNTER_ROWS = 600  # enough for the largest crew, twice


class Supervisor:
    def __init__(self, load_settings: Callable[[], Settings]) -> None:
        self._load_settings = load_settings
        self._sockets, self._lifeline = Sockets(), Lifeline()
        self._crew: Crew | None = None
        self._leaving: list[tuple[Child, float]] = []
        self._signals: set[int] = set()
        self._wakeup, self._waker = socket.socketpair()
        self._counters = mmap.mmap(-1, _COUNTER_ROWS * ROW_BYTES)
        self._rows = itertools.cycle(range(_COUNTER_ROWS))

    def run(self) -> None:
        self._waker.setblocking(False)
        signal.set_wakeup_fd(self._waker.fileno())
        for number in SIGNALS:
            signal.signal(number, lambda number, _: self._signals.add(number))
        _allow_many_connections()
        load_all_suffixes()
        try:
            self._change_crew()
            while not self._is_stopping():
                if signal.SIGHUP in self._signals:
                    self._reload()
                self._wait()
        finally:
            self._stop()

    def _is_stopping(self) -> bool:
        return bool(self._signals & {signal.SIGTERM, signal.SIGINT})

    def _reload(self) -> None:
        self._signals.discard(signal.SIGHUP)
        systemd.notify("RELOADING=1", f"MONOTONIC_USEC={time.monotonic_ns() // 1000}")
        try:
            self._change_crew()
        except Failure as failure:
            log.error("not reloaded, so the old settings stay: %s", failure)
            systemd.notify("READY=1")

    def _change_crew(self) -> None:
        """The old crew serves until the new one is ready, and then finishes its transactions."""
        settings = self._load_settings()
        _prepare_database(settings, is_reload=self._crew is not None)
        if not settings.features.starter:  # the admin's own file is read by each child, so a reload renews it
            starter_for(settings.features)
        gc.freeze()  # or each child's collector would copy the pages that they share
        crew = Crew(
            settings, self._sockets, self._lifeline, lambda: Counters(self._counters, next(self._rows))
        )
        retiring: Crew | None = crew
        try:
            for start in (crew.start_trainer, crew.start_doors):
                start()
                if not self._wait_until_ready(crew):
                    return
            retiring, self._crew = self._crew, crew
        finally:
            self._retire(retiring)
        doors = ", ".join(f"{name} on {listener.listen}" for name, listener in settings.listeners.items())
        log.info("%s: %s", "reloaded" if retiring else "ready", doors)
        systemd.notify("READY=1", f"STATUS={doors}")

    def _wait_until_ready(self, crew: Crew) -> bool:
        while not all(child.link.is_ready for child in crew.children):
            if self._is_stopping():
                return False
            for child in crew.children:
                if not child.is_running():
                    failure = Failure(f"the {child.name} could not start")
                    failure.exit_code = max(child.exit_code, 1)
                    raise failure
            systemd.ask_for_time()  # a rebuild takes as long as the log is
            self._wait()
        return True

    def _retire(self, crew: Crew | None) -> None:
        for child in crew.children if crew else []:
            child.signal(signal.SIGTERM)
            self._leaving.append((child, time.monotonic() + STOP_SECONDS))
        self._sockets.keep_only(list(self._crew.listening.values()) if self._crew else [])

    def _wait(self) -> None:
        """Sleeps until a signal or the next tick, and then looks after the children."""
        if select.select([self._wakeup], [], [], min(1.0, (systemd.watchdog_seconds() or 3) / 3))[0]:
            self._wakeup.recv(4096)
        if systemd.watchdog_seconds():
            systemd.notify("WATCHDOG=1")
        self._leaving = [(child, deadline) for child, deadline in self._leaving if child.is_running()]
        for child, deadline in self._leaving:
            if time.monotonic() > deadline:
                child.signal(signal.SIGKILL)
        for child in self._crew.children if self._crew and not self._is_stopping() else []:
            if not child.is_running() and time.monotonic() - child.started_at > RESTART_SECONDS:
                log.warning("%s ended with status %d; starting another", child.name, child.exit_code)
                child.start()

    def _stop(self) -> None:
        systemd.notify("STOPPING=1")
        crew, self._crew = self._crew, None
        self._retire(crew)
        while self._leaving:
            self._wait()
        if crew:
            with contextlib.suppress(Failure):
                store = open_store(crew.settings.database)
                store.database.settle()
                store.close()
            log.info("stopped")


def _prepare_database(settings: Settings, is_reload: bool) -> None:
    """Wrong settings and newer formats stop us. A database in trouble must not stop the mail."""
    try:
        with systemd.taking_time():  # a migration takes as long as the database is large
            open_store(settings.database).close()
    except StoreUnavailable as failure:
        if is_reload:  # the running crew has a model, and a new one would have none
            raise
        log.error("%s. Until it is back, mail passes untagged and reports are deferred", failure)


def _allow_many_connections() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 65536)), hard))
