"""Where DATA ends, and the dots that keep it from ending early (RFC 5321 4.5.2)."""

import re
from collections.abc import Iterable, Iterator

CRLF = b"\r\n"
END = b"\r\n.\r\n"
SLICE = 1 << 16

_ANY_DOT = ord(".")  # base64 has none, and one byte is found far faster than a pattern
# In these patterns the dot comes first, because a rare literal is found fastest.
_LEADING_DOT = re.compile(rb"\.(?<=\r\n\.)")
# Such a dot, or one that a lenient server could take for the end: one after a bare CR or LF, with a
# line end or NUL behind it.
_DOT = re.compile(rb"\.(?<=[\r\n]\.)(?:(?<=\r\n\.)|(?=[\r\n\0]))")
_DOT_AFTER_NULS = re.compile(rb"[\r\n]\0++\.(?=[\r\n\0])")  # some servers skip NUL


class Unstuffer:
    """Turns what follows DATA back into the message. Only CRLF . CRLF ends it."""

    def __init__(self) -> None:
        self.rest: bytes | None = None  # what came after the end, once that is seen
        self._held = CRLF  # may be the beginning of the end; at first, the DATA command's own line end
        self._skip = len(CRLF)

    def feed(self, chunk: bytes) -> bytes:
        text = self._held + chunk
        pieces = _LEADING_DOT.split(text) if _ANY_DOT in text else [text]
        for end in range(1, len(pieces)):
            if pieces[end].startswith(CRLF):
                content = b"".join(pieces[:end])
                self.rest = text[len(content) + end + len(CRLF) :]
                break
        else:
            self._held = next(END[:size] for size in (4, 3, 2, 1, 0) if text.endswith(END[:size]))
            content = b"".join(pieces).removesuffix(self._held.replace(b".", b""))
        if not content:
            return b""
        skip, self._skip = self._skip, 0
        return content[skip:]


def stuff(pieces: Iterable[bytes | memoryview], size: int = SLICE) -> Iterator[tuple[bytes, bool]]:
    r"""A message as it goes after DATA, in slices, each with whether it holds the final dot.

    An empty piece gives an empty slice, so that the writer pauses where `splice` asks for it.

    >>> list(stuff([b".a\r\nb\n.\nc\n.d\r\n"]))
    [(b'..a\r\nb\n..\nc\n.d\r\n.\r\n', True)]
    """
    batch: list[bytes | memoryview] = [CRLF]
    sent, room = len(CRLF), size  # each batch opens with `sent` bytes that only give context
    for piece in pieces:
        if not piece:
            yield b"", False
        while len(piece) > room:
            piece = memoryview(piece)
            text = b"".join([*batch, piece[:room]])
            piece, room = piece[room:], size
            held = b"." if text.endswith(b".") else b""  # what follows a dot decides about it
            text = text.removesuffix(held)
            yield _double_dots(text)[sent:], False
            batch = [_line_context(text), held]
            sent = len(batch[0])
        batch.append(piece)
        room -= len(piece)
    text = b"".join(batch)
    if not text.endswith(CRLF):
        text += CRLF
    yield _double_dots(text)[sent:] + b".\r\n", True


def _double_dots(text: bytes) -> bytes:
    if _ANY_DOT not in text:
        return text
    text = _DOT.sub(b"..", text)
    return _DOT_AFTER_NULS.sub(lambda match: match[0] + b".", text) if 0 in text else text


def _line_context(text: bytes) -> bytes:
    """The shortest stand-in for `text` that makes the patterns treat what follows alike."""
    if text.endswith(CRLF):
        return CRLF
    if text.endswith(b"\r"):
        return b"\r"
    return b"\n" if text.rstrip(b"\0").endswith((b"\r", b"\n")) else b"-"
