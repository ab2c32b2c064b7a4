"""Messages between our processes: a length, and that many bytes."""

import socket

_LENGTH_BYTES = 4
_JOINED_BYTES = 1 << 18


def send(link: socket.socket, *messages: bytes | bytearray | memoryview) -> None:
    """In one write if they are short, since each write wakes the other side."""
    pieces = [piece for data in messages for piece in (len(data).to_bytes(_LENGTH_BYTES), data)]
    for piece in [b"".join(pieces)] if sum(map(len, messages)) <= _JOINED_BYTES else pieces:
        link.sendall(piece)


def receive(link: socket.socket, limit: int = 1 << 26) -> bytearray:
    """Raises EOFError if the other side has gone, or announces more than `limit`."""
    size = int.from_bytes(_exactly(link, _LENGTH_BYTES))
    if size > limit:
        raise EOFError
    return _exactly(link, size)


def _exactly(link: socket.socket, size: int) -> bytearray:
    data = bytearray(size)
    rest = memoryview(data)
    while rest:
        if not (count := link.recv_into(rest)):
            raise EOFError
        rest = rest[count:]
    return data
