"""The process that loads the parsers, and has a fork of itself run them. Its standard input is a socket.

A fork has limits on time and memory, and cannot write to files or leave a core dump. When it crashes or is
killed, its last finding stands. The limit is on processor time, so a busy machine reads as an idle one does.
"""

import contextlib
import hashlib
import os
import resource
import select
import signal
import socket
import time
from pathlib import Path

import msgspec

from spamd.mail.attachments.enclosures import file_name
from spamd.mail.attachments.finding import UNREADABLE, Enclosure, FileFinding
from spamd.mail.attachments.formats.contents import load_parsers, read_file
from spamd.mail.attachments.formats.file import File
from spamd.mail.attachments.frames import receive, send
from spamd.mail.text.links import kept_links, links_in
from spamd.mail.text.visible import plain_text

FILE_SECONDS = 0.25
MESSAGE_SECONDS = 0.35
RESERVED_SECONDS = 0.03  # for each file that is still to come, so that a bomb in front hides no other
STALLED_SECONDS = 3.0  # by the clock, for a message
GLANCE_SECONDS = 0.04  # between looks at whether a silent fork is asleep
MEMORY_BYTES = 512 << 20
IDLE_SECONDS = 60.0  # a start costs as much as a hundred messages
MAX_TEXT_BYTES = 4096
# A new fork takes several times as long over a file as one that has read another. So it goes on to the next
# that comes soon, unless it has met any fault or has grown.
FORK_IDLE_SECONDS = 0.5
FORK_FILES = 100
FORK_GROWTH_KB = 64 << 10

_MAX_FINDING_BYTES = 1 << 16


class _Word(msgspec.Struct):
    """From a fork, after each step."""

    finding: FileFinding
    is_ready: bool = False  # it is done, and can take another file
    seconds: float = 0.0  # of the processor, since it began


class _Fork:
    """Begins with the first file, and again with the next after it has ended."""

    def __init__(self, link: socket.socket) -> None:
        self._link = link
        self._pid, self._seconds = 0, 0.0

    def read(
        self, enclosure: Enclosure, encoded: bytearray, seconds: float, deadline: float
    ) -> tuple[FileFinding, float]:
        """The finding, and the processor time that it took."""
        if load_parsers(enclosure.kind):  # here, so that all later forks have them
            self.end()
        if not self._pid:
            self._begin()
        word, has_stalled, before = _Word(FileFinding(signs={UNREADABLE})), False, self._seconds
        with contextlib.suppress(OSError, EOFError, msgspec.DecodeError):
            send(self._socket, msgspec.msgpack.encode((enclosure, seconds)), encoded)
            while not (word.is_ready or (has_stalled := _stalls(self._pid, self._socket, deadline))):
                word = msgspec.msgpack.decode(receive(self._socket, _MAX_FINDING_BYTES), type=_Word)
        finding, self._seconds = word.finding, word.seconds
        if not word.is_ready:
            finding.ran_out_of_time = self.end() == -signal.SIGPROF or has_stalled
        finding.digest = finding.digest or hashlib.sha256(encoded).hexdigest()
        return finding, self._seconds - before

    def end(self) -> int:
        """Its exit code."""
        if not self._pid:
            return 0
        self._socket.close()
        os.kill(self._pid, signal.SIGKILL)
        _, status, usage = os.wait4(self._pid, 0)
        self._pid, self._seconds = 0, usage.ru_utime + usage.ru_stime
        return os.waitstatus_to_exitcode(status)

    def _begin(self) -> None:
        self._socket, theirs = socket.socketpair()
        if (pid := os.fork()) == 0:
            try:
                self._link.close()
                self._socket.close()
                _confine()
                _read_files(theirs)
            finally:
                os._exit(0)
        theirs.close()
        self._socket.settimeout(STALLED_SECONDS)
        self._pid, self._seconds = pid, 0.0


def serve(link: socket.socket) -> None:
    link.settimeout(IDLE_SECONDS)
    fork = _Fork(link)
    with contextlib.suppress(TimeoutError, EOFError, ConnectionError):
        while True:
            if not select.select([link], [], [], FORK_IDLE_SECONDS)[0]:
                fork.end()
            enclosures = msgspec.msgpack.decode(receive(link), type=list[Enclosure])
            send(link, msgspec.msgpack.encode(_open_all(link, fork, enclosures)))
    fork.end()


def _open_all(link: socket.socket, fork: _Fork, enclosures: list[Enclosure]) -> list[FileFinding]:
    findings, left, deadline = [], MESSAGE_SECONDS, time.monotonic() + STALLED_SECONDS
    for to_come, enclosure in zip(reversed(range(len(enclosures))), enclosures, strict=True):
        seconds = min(FILE_SECONDS, max(left - to_come * RESERVED_SECONDS, RESERVED_SECONDS))
        finding, used = fork.read(enclosure, receive(link), seconds, deadline)
        findings.append(finding)
        left -= used
    return findings


def _stalls(pid: int, link: socket.socket, deadline: float) -> bool:
    """Waits for the fork's next word. A parser has nothing to wait for, so one that sleeps on is stuck."""
    was_asleep = False
    while not select.select([link], [], [], GLANCE_SECONDS)[0]:
        is_asleep = _is_asleep(pid)
        if (was_asleep and is_asleep) or time.monotonic() > deadline:
            return True
        was_asleep = is_asleep
    return False


def _is_asleep(pid: int) -> bool:
    """By proc_pid_stat(5), where there is one. Waiting for a processor or for the disk is not sleep."""
    try:
        return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].startswith(b" S")
    except OSError:
        return False


def _confine() -> None:
    os.dup2(1, 2)  # the parsers' complaints would put text from mail in the log
    for limit in (resource.RLIMIT_CORE, resource.RLIMIT_FSIZE, resource.RLIMIT_NPROC):
        resource.setrlimit(limit, (0, 0))
    with contextlib.suppress(ValueError):  # a lower limit is in force
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))


def _read_files(link: socket.socket) -> None:
    most_kb = _peak_kb() + FORK_GROWTH_KB
    for left in reversed(range(FORK_FILES)):
        enclosure, seconds = msgspec.msgpack.decode(receive(link), type=tuple[Enclosure, float])
        encoded = bytes(receive(link))
        _set_timers(seconds, STALLED_SECONDS)
        finding, is_done = _read(enclosure, encoded, link)
        _set_timers(0, 0)
        is_ready = is_done and left > 0 and _peak_kb() < most_kb
        send(link, msgspec.msgpack.encode(_Word(finding, is_ready, time.process_time())))
        if not is_ready:
            return


def _peak_kb() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def _set_timers(of_processor: float, of_clock: float) -> None:
    """Both kill by default, also inside a library's own code."""
    signal.setitimer(signal.ITIMER_PROF, of_processor)
    signal.setitimer(signal.ITIMER_REAL, of_clock)


def _read(enclosure: Enclosure, encoded: bytes, out: socket.socket) -> tuple[FileFinding, bool]:
    """The finding, and whether the parser came to its end. It is also sent before each step."""
    part = msgspec.structs.replace(enclosure.part, start=0, end=len(encoded))
    data = part.content(encoded, len(encoded))
    # Text that travels unencoded has the line ends of whatever holds the message.
    plain = data if part.encoding == b"base64" else data.replace(b"\r\n", b"\n")
    finding = FileFinding(hashlib.sha256(plain).hexdigest())

    def so_far(is_done: bool = False) -> FileFinding:
        """Until there is text, or the end, the file counts as unread."""
        signs = finding.signs if is_done or any(finding.texts) else finding.signs | {UNREADABLE}
        text = plain_text("\n".join(finding.texts).encode(errors="ignore"), MAX_TEXT_BYTES, signs).decode()
        links = [*kept_links(links_in(" ".join(finding.links).encode(errors="ignore")))]
        return FileFinding(finding.digest, [text], links, signs)

    send(out, msgspec.msgpack.encode(_Word(so_far())))
    is_done = False
    with contextlib.suppress(Exception):  # the libraries answer damage with many kinds of error
        for _ in read_file(File(data, file_name(part), part.charset), enclosure.kind, finding):
            send(out, msgspec.msgpack.encode(_Word(so_far())))
        is_done = True
    return so_far(is_done), is_done


if __name__ == "__main__":
    for timer in (signal.SIGPROF, signal.SIGALRM):
        signal.signal(timer, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    serve(socket.socket(fileno=0))
