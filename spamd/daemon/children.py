"""Forks a process that reports to the supervisor and dies with it."""

import logging
import mmap
import os
import signal
import struct
import threading
import time
from collections.abc import Callable

from spamd.failures import Failure

log = logging.getLogger(__name__)

SIGNALS = {signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGCHLD, signal.SIGUSR1}


class Tether:
    """A child's signs of life, in memory shared with the supervisor and the children forked later."""

    def __init__(self) -> None:
        self._memory = mmap.mmap(-1, 10)
        self._supervisor = os.getpid()
        self.reset()

    def reset(self) -> None:
        self._memory[8:] = bytes(2)
        self.beat()

    def beat(self) -> None:
        self._memory[:8] = struct.pack("d", time.monotonic())

    def ready(self) -> None:
        if not self.is_ready:
            self._memory[8] = True
            os.kill(self._supervisor, signal.SIGUSR1)

    @property
    def is_ready(self) -> bool:
        return bool(self._memory[8])

    @property
    def has_fault(self) -> bool:
        """Whether the child's last use of the database failed."""
        return bool(self._memory[9])

    @has_fault.setter
    def has_fault(self, value: bool) -> None:
        self._memory[9] = value

    @property
    def silent_seconds(self) -> float:
        return time.monotonic() - float(struct.unpack_from("d", self._memory)[0])

    def is_stalled(self, patience: float) -> bool:
        return not self.is_ready or self.silent_seconds > patience


class Lifeline:
    """A pipe that only the supervisor can write to. It ends with the supervisor, even on SIGKILL."""

    def __init__(self) -> None:
        self._read, self._write = os.pipe()

    def hold(self) -> None:
        os.close(self._write)
        threading.Thread(target=self._die_with_it, daemon=True).start()

    def _die_with_it(self) -> None:
        os.read(self._read, 1)
        os._exit(os.EX_SOFTWARE)


class Child:
    def __init__(self, name: str, run: Callable[[Tether], None], lifeline: Lifeline, patience: float) -> None:
        self.name, self._run, self._lifeline, self._patience = name, run, lifeline, patience
        self.pid: int | None = None
        self.exit_code = 0
        self.started_at = 0.0
        self.link = Tether()

    def start(self) -> None:
        self.link.reset()
        self.started_at = time.monotonic()
        signal.pthread_sigmask(signal.SIG_BLOCK, SIGNALS)  # until the child has dropped our handlers
        try:
            self.pid = os.fork() or self._live()
        finally:
            signal.pthread_sigmask(signal.SIG_UNBLOCK, SIGNALS)

    def _live(self) -> int:
        code = os.EX_SOFTWARE
        try:
            signal.set_wakeup_fd(-1)
            for number in SIGNALS:  # a terminal's Ctrl-C or hang-up is the supervisor's to act on
                signal.signal(
                    number, signal.SIG_IGN if number in (signal.SIGINT, signal.SIGHUP) else signal.SIG_DFL
                )
            self._lifeline.hold()
            signal.pthread_sigmask(signal.SIG_UNBLOCK, SIGNALS)
            self._run(self.link)
            code = os.EX_OK
        except Failure as failure:
            log.error("%s: %s", self.name, failure)
            code = failure.exit_code
        except Exception:
            log.exception("%s failed", self.name)
        finally:
            os._exit(code)

    def is_running(self) -> bool:
        """Also reaps it if it has ended, and kills it if it hangs."""
        if self.pid is not None:
            ended, status = os.waitpid(self.pid, os.WNOHANG)
            if ended:
                self.pid, self.exit_code = None, os.waitstatus_to_exitcode(status)
            elif self.link.silent_seconds > self._patience:
                log.error("%s has hung for %d seconds; killing it", self.name, self._patience)
                self.signal(signal.SIGKILL)
        return self.pid is not None

    def signal(self, number: int) -> None:
        if self.pid is not None:
            os.kill(self.pid, number)
