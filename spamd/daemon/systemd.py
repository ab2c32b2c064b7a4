"""The two protocols of systemd that a service speaks: sd_notify(3) and sd_listen_fds(3)."""

import contextlib
import os
import socket
import threading
from collections.abc import Iterator

_FIRST_PASSED = 3


def notify(*assignments: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
            name = "\0" + address[1:] if address.startswith("@") else address
            manager.sendto("\n".join(assignments).encode(), socket.MSG_DONTWAIT, name)


def ask_for_time() -> None:
    """Keeps a start from timing out for another half a minute."""
    notify("EXTEND_TIMEOUT_USEC=30000000")


@contextlib.contextmanager
def taking_time(every: float = 5.0) -> Iterator[None]:
    """For one long step of a start. Its thread has ended afterwards, so the process can fork."""
    done = threading.Event()

    def ask() -> None:
        while not done.wait(every):
            ask_for_time()

    (thread := threading.Thread(target=ask)).start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def watchdog_seconds() -> float | None:
    return int(os.environ.get("WATCHDOG_USEC", 0)) / 1e6 or None


def passed_sockets() -> list[socket.socket]:
    if os.environ.get("LISTEN_PID") != str(os.getpid()):
        return []
    return [socket.socket(fileno=_FIRST_PASSED + n) for n in range(int(os.environ.get("LISTEN_FDS", 0)))]
