"""Has files opened in a child process, which is started when one comes and ends when none does."""

import contextlib
import hashlib
import logging
import os
import queue
import signal
import socket
import subprocess
import sys
import threading
import weakref
from collections.abc import Sequence

import msgspec

from spamd.mail.attachments.finding import UNREADABLE, Enclosure, FileFinding
from spamd.mail.attachments.frames import receive, send

log = logging.getLogger(__name__)

MAX_FILE_BYTES = 36 << 20  # in its transfer encoding
# The child keeps its own, far shorter limits. This one is for a child that is stopped or cannot start.
PATIENCE_SECONDS = 10.0
BUSY_SECONDS = 0.05  # for which a busy child is waited for. Starting another takes longer

_COMMAND = (sys.executable, "-P", "-m", "spamd.mail.attachments.child")
# See mallopt(3). Getting each picture's buffers from the kernel anew would take longer than reading it.
_KEEP_FREED_MEMORY = dict.fromkeys(("MALLOC_MMAP_THRESHOLD_", "MALLOC_TRIM_THRESHOLD_"), str(16 << 20))


class Opener:
    """Threads may share one, and get more children if they keep each other waiting. So does a fork."""

    def __init__(self, command: Sequence[str] = _COMMAND) -> None:
        self._command = command
        self._idle: dict[int, queue.LifoQueue[_Link]] = {}  # by the process that started them

    def open(self, raw: bytes, enclosures: Sequence[Enclosure]) -> list[FileFinding]:
        """One finding for each. Blocks, and does not raise when the child fails."""
        fitting = [x for x in enclosures if x.part.end - x.part.start <= MAX_FILE_BYTES]
        try:
            findings = iter(self._ask(raw, fitting))
        except (OSError, EOFError) as error:
            log.error("attachments go unread, because the process that opens them failed: %r", error)
            fitting = []
        return [next(findings) if x in fitting else unread(raw, x) for x in enclosures]

    def _ask(self, raw: bytes, enclosures: Sequence[Enclosure]) -> list[FileFinding]:
        is_first = os.getpid() not in self._idle
        idle = self._idle.setdefault(os.getpid(), queue.LifoQueue())
        try:
            link = idle.get(not is_first, BUSY_SECONDS)
            findings = link.ask(raw, enclosures)
        except (queue.Empty, ConnectionError, EOFError):  # there is none, or it has ended for lack of work
            link = _Link(self._command)
            findings = link.ask(raw, enclosures)
        idle.put(link)
        return findings


def unread(raw: bytes, enclosure: Enclosure) -> FileFinding:
    """For a file that never reached the child. Its digest still tells it from other files."""
    encoded = memoryview(raw)[enclosure.part.start : enclosure.part.end]
    return FileFinding(hashlib.sha256(encoded).hexdigest(), signs={UNREADABLE})


class _Link:
    """A child, and the socket to it."""

    def __init__(self, command: Sequence[str]) -> None:
        self._socket, theirs = socket.socketpair()
        self._socket.settimeout(PATIENCE_SECONDS)
        # It finds the same packages, and none of our secrets or programs.
        environment = {name: x for name, x in os.environ.items() if name.startswith(("LD_", "PYTHON"))}
        environment |= {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)), "PATH": os.devnull}
        environment |= _KEEP_FREED_MEMORY
        with theirs:
            process = subprocess.Popen(
                command,
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                cwd="/",
                env=environment,
                process_group=0,
            )
        threading.Thread(target=process.wait, daemon=True).start()  # or it would linger as a zombie
        self._end = weakref.finalize(self, _end, process, self._socket, os.getpid())

    def ask(self, raw: bytes, enclosures: Sequence[Enclosure]) -> list[FileFinding]:
        try:
            files = (memoryview(raw)[x.part.start : x.part.end] for x in enclosures)
            send(self._socket, msgspec.msgpack.encode(enclosures), *files)
            return msgspec.msgpack.decode(receive(self._socket), type=list[FileFinding])
        except BaseException:
            self._end()
            raise


def _end(process: subprocess.Popen[bytes], link: socket.socket, owner: int) -> None:
    link.close()
    if os.getpid() == owner and process.poll() is None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
