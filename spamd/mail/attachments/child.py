"""The process that loads the parsers, and forks once for each file. Its standard input is a socket.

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
from spamd.mail.attachments.formats.contents import read_file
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
IDLE_SECONDS = 5.0
MAX_TEXT_BYTES = 4096

_MAX_FINDING_BYTES = 1 << 16


def serve(link: socket.socket) -> None:
    link.settimeout(IDLE_SECONDS)
    with contextlib.suppress(TimeoutError, EOFError, ConnectionError):
        while True:
            enclosures = msgspec.msgpack.decode(receive(link), type=list[Enclosure])
            send(link, msgspec.msgpack.encode(_open_all(link, enclosures)))


def _open_all(link: socket.socket, enclosures: list[Enclosure]) -> list[FileFinding]:
    findings, left, deadline = [], MESSAGE_SECONDS, time.monotonic() + STALLED_SECONDS
    for to_come, enclosure in zip(reversed(range(len(enclosures))), enclosures, strict=True):
        seconds = min(FILE_SECONDS, max(left - to_come * RESERVED_SECONDS, RESERVED_SECONDS))
        finding, used = _in_fork(link, enclosure, bytes(receive(link)), seconds, deadline)
        findings.append(finding)
        left -= used
    return findings


def _in_fork(
    link: socket.socket, enclosure: Enclosure, encoded: bytes, seconds: float, deadline: float
) -> tuple[FileFinding, float]:
    """The finding, and the processor time that it took."""
    ours, theirs = socket.socketpair()
    if (pid := os.fork()) == 0:
        try:
            link.close()
            _confine(seconds)
            _read(enclosure, encoded, theirs)
        finally:
            os._exit(0)
    theirs.close()
    finding, has_stalled = FileFinding(signs={UNREADABLE}), False
    with ours, contextlib.suppress(OSError, EOFError, msgspec.DecodeError):
        ours.settimeout(STALLED_SECONDS)
        while not (has_stalled := _stalls(pid, ours, deadline)):
            finding = msgspec.msgpack.decode(receive(ours, _MAX_FINDING_BYTES), type=FileFinding)
    os.kill(pid, signal.SIGKILL)
    _, status, usage = os.wait4(pid, 0)
    finding.ran_out_of_time = has_stalled or os.waitstatus_to_exitcode(status) == -signal.SIGPROF
    finding.digest = finding.digest or hashlib.sha256(encoded).hexdigest()
    return finding, usage.ru_utime + usage.ru_stime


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


def _confine(seconds: float) -> None:
    """Both timers kill by default, also inside a library's own code."""
    signal.setitimer(signal.ITIMER_PROF, seconds)
    signal.setitimer(signal.ITIMER_REAL, STALLED_SECONDS)
    os.dup2(1, 2)  # the parsers' complaints would put text from mail in the log
    for limit in (resource.RLIMIT_CORE, resource.RLIMIT_FSIZE, resource.RLIMIT_NPROC):
        resource.setrlimit(limit, (0, 0))
    with contextlib.suppress(ValueError):  # a lower limit is in force
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))


def _read(enclosure: Enclosure, encoded: bytes, out: socket.socket) -> None:
    """Sends the finding after each step. Until there is text, or the end, it says that the file is unread."""
    part = msgspec.structs.replace(enclosure.part, start=0, end=len(encoded))
    data = part.content(encoded, len(encoded))
    # Text that travels unencoded has the line ends of whatever holds the message.
    plain = data if part.encoding == b"base64" else data.replace(b"\r\n", b"\n")
    finding = FileFinding(hashlib.sha256(plain).hexdigest())

    def tell(is_done: bool = False) -> None:
        signs = finding.signs if is_done or any(finding.texts) else finding.signs | {UNREADABLE}
        text = plain_text("\n".join(finding.texts).encode(errors="ignore"), MAX_TEXT_BYTES, signs).decode()
        links = [*kept_links(links_in(" ".join(finding.links).encode(errors="ignore")))]
        send(out, msgspec.msgpack.encode(FileFinding(finding.digest, [text], links, signs)))

    tell()
    is_done = False
    with contextlib.suppress(Exception):  # the libraries answer damage with many kinds of error
        for _ in read_file(File(data, file_name(part), part.charset), enclosure.kind, finding):
            tell()
        is_done = True
    tell(is_done)


if __name__ == "__main__":
    for timer in (signal.SIGPROF, signal.SIGALRM):
        signal.signal(timer, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    serve(socket.socket(fileno=0))
