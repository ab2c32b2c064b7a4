"""Asks the daemon through its local socket. It runs once per message, so it imports next to nothing."""

import contextlib
import os
import re
import socket
import time

from spamd.failures import BadInput, TemporaryFailure

_STATUS = re.compile(rb"SPAMD/1\.[0-9] ([0-9]{1,3}) ([ -~]*+)\r\n")
_FIELDS = re.compile(rb"((?>(?:[A-Za-z-]++: [ -~]*+\r\n)*))\r\n")
_ADVICE = {
    FileNotFoundError: "Start the daemon with local.listen set, or name its socket with --socket",
    ConnectionRefusedError: "Start the daemon",
    PermissionError: "Add this user to the group in local.socket_group",
}


class DaemonClient:
    """Raises BadInput if the daemon can never take the request, and TemporaryFailure for all else."""

    def __init__(self, path: str, user: str, seconds: float) -> None:
        self._path, self._user, self._seconds = path, user, seconds

    def process(self, raw: bytes) -> bytes:
        """The message with its verdict, and only if the whole of it came back."""
        fields, message = self._ask("PROCESS", "", raw)
        if fields.get(b"Content-length") != b"%d" % len(message) or (raw and not message):
            raise TemporaryFailure(f"{self._path}: the daemon's answer is cut short")
        return message

    def tell(self, label: str, raw: bytes) -> bool:
        """False if the daemon knew it already."""
        fields, _ = self._ask("TELL", _field("Message-class", label) + "Set: local\r\n", raw)
        return b"DidSet" in fields

    def _ask(self, verb: str, fields: str, raw: bytes) -> tuple[dict[bytes, bytes], bytes]:
        head = f"{verb} SPAMC/1.5\r\n{_field('User', self._user)}{fields}Content-length: {len(raw)}\r\n\r\n"
        try:
            return read_answer(self._exchange(head.encode(), raw))
        except OSError as error:
            advice = _ADVICE.get(type(error), "See the daemon's log")
            raise TemporaryFailure(f"{self._path}: {error.strerror or error}. {advice}") from None

    def _exchange(self, head: bytes, raw: bytes) -> bytes:
        deadline, chunks = time.monotonic() + self._seconds, []
        with socket.socket(socket.AF_UNIX) as daemon:
            daemon.settimeout(self._seconds)
            daemon.connect(self._path)
            with contextlib.suppress(ConnectionError):  # it may have said why before it hung up
                daemon.sendall(head + raw)
            with contextlib.suppress(ConnectionResetError):
                while True:
                    daemon.settimeout(max(deadline - time.monotonic(), 0.001))
                    if not (chunk := daemon.recv(1 << 20)):
                        break
                    chunks.append(chunk)
        return b"".join(chunks)


def read_answer(answer: bytes) -> tuple[dict[bytes, bytes], bytes]:
    """The fields and the body of a success."""
    status = _STATUS.match(answer)
    if status and int(status[1]):
        raise (BadInput if int(status[1]) == os.EX_DATAERR else TemporaryFailure)(status[2].decode())
    head = _FIELDS.match(answer, status.end()) if status else None
    if not head:
        raise TemporaryFailure("The daemon gave no usable answer. See its log")
    lines = (line.partition(b": ") for line in head[1].splitlines())
    return {name: value for name, _, value in lines}, answer[head.end() :]


def _field(name: str, value: str) -> str:
    if not value.strip() or not value.isprintable():
        raise BadInput(f"{name} must be one line of text, and not empty")
    return f"{name}: {value}\r\n"
