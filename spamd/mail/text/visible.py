"""UTF-8 as it was sent to the text that a reader sees, within a limit."""

import functools
import html
import re

from spamd.mail.text import disguises
from spamd.mail.text.bounds import both_ends

BREAK = b"\x01"  # stands for the end of a line while the line ends of HTML source are still blanks

_CONTROLS = bytes([*range(9), *range(11, 32), 127])
_LAID_OUT = bytes.maketrans(b"\t\n\v\f\r" + BREAK, b"     \n")
_SPACES = re.compile(rb"   *+")
_UNSEEN_ENTITIES = re.compile(
    rb"&(?:zwnj|zwj|shy|#(?:820[345]|847|173|65279|x200[bcdBCD]));(?>(?: ?&(?:zwnj|#847|#8199);)*) "
)
_REFERENCE = re.compile(rb"&([a-zA-Z][a-zA-Z0-9]{0,31}+;?|#(?:[0-9]++|[xX][0-9a-fA-F]++);?)")
_MAX_UNICODE_BYTES = 1 << 16


def plain_text(data: bytes, limit: int, signs: set[str]) -> bytes:
    """Lines and indentation stay, unless there are so many blanks that they would crowd out words."""
    data = data.translate(None, _CONTROLS).strip()
    if data.isascii():
        return _without_padding(data, limit)
    if suspects := disguises.suspects_in(data):
        text = _without_padding(data, _MAX_UNICODE_BYTES).decode("utf-8", "ignore")
        data = _without_padding(disguises.drop_unseen(text, suspects, signs).encode().strip(), 2 * limit)
        data = disguises.fold_lookalikes(data.decode("utf-8", "ignore"), suspects, signs).encode()
    return _without_padding(data, limit).decode("utf-8", "ignore").encode()


def markup_text(data: bytes, limit: int, signs: set[str]) -> bytes:
    """For the text between HTML tags, with BREAK where a line ends."""
    lines = data.replace(b"&nbsp;", b" ").translate(_LAID_OUT).split(b"\n")
    data = _SPACES.sub(b" ", b"\n".join(filter(None, map(bytes.strip, lines))))
    if b"&" in data:
        data = both_ends(_UNSEEN_ENTITIES.sub(b" ", data), min(4 * limit, 24_000), seam=b" ")
        data = unescape(data)
    return plain_text(data, limit, signs)


def one_line(data: bytes, limit: int, signs: set[str]) -> str:
    """For a decoded header value."""
    data = b" ".join(data.split())
    if len(data) <= limit and data.isascii() and (line := data.decode()).isprintable():
        return line
    return " ".join(plain_text(data, limit, signs).decode().split())


def unescape(data: bytes) -> bytes:
    """With character references as UTF-8."""
    pieces = _REFERENCE.split(data)
    pieces[1::2] = map(_character, pieces[1::2])
    return b"".join(pieces)


@functools.lru_cache(512)
def _character(reference: bytes) -> bytes:
    text = reference.decode()
    if len(text) > 10 and text[0] == "#":  # int() refuses thousands of digits
        prefix = text[:2] if text[1] in "xX" else "#"
        text = prefix + "0" + text[len(prefix) :].lstrip("0")[:8]
    return html.unescape("&" + text).encode()


def _without_padding(data: bytes, limit: int) -> bytes:
    if len(data) > limit:
        ends = both_ends(data, limit, seam=b" ")
        if not _is_mostly_blank(ends):
            return ends
    elif not _is_mostly_blank(data):
        return data
    return both_ends(b" ".join(data.split()), limit, seam=b" ")


def _is_mostly_blank(data: bytes) -> bool:
    """Whether more than 40% is blank, judged by every fifth byte."""
    return len(data) > 500 and len(data[::5].translate(None, b" \t\n")) * 25 < len(data) * 3
