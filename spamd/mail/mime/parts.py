"""A message to its MIME parts: one pass, no recursion, and a budget for each kind of work."""

import binascii
import functools
import re

import msgspec

from spamd.mail.mime.fields import SEARCHED_BYTES, find_body, first_values, parameters, unfolded_lines
from spamd.mail.text.bounds import both_ends
from spamd.mail.text.charsets import decode_header, from_base64

MAX_PARTS = 250
MAX_SEARCHED_BYTES = 3 << 20  # base64 has no "-", so it is skipped and does not count
MAX_PART_HEADER_BYTES = 1 << 16  # in all

_STEP = 1 << 14
_LINE_COST = 400  # looking at a line that starts with "--" takes as long as searching this many bytes
_DASHES = re.compile(rb"\n--")
_TYPE = re.compile(rb"[\s\"]*+([\w.+-]{1,40}+/[\w.+-]{1,80}+)")


class Part(msgspec.Struct, gc=False):
    """Its body is raw[start:end], still in its transfer encoding."""

    type: bytes
    charset: bytes = b""
    encoding: bytes = b""
    name: bytes = b""  # UTF-8
    boundary: bytes = b""
    is_attachment: bool = False
    choice: int = 0  # parts of one multipart/alternative share a number other than 0
    within: int = 0  # the index of the outermost attached message that it is part of, if any
    start: int = 0
    end: int = 0

    def content(self, raw: bytes, limit: int) -> bytes:
        """The decoded body; of one that is longer than `limit`, both ends."""
        if self.encoding == b"base64":
            return self._from_base64(raw, limit)
        body = both_ends(raw, limit, self.start, self.end)
        return binascii.a2b_qp(body) if self.encoding == b"quoted-printable" else body

    def head(self, raw: bytes, size: int) -> bytes:
        """What the first `size` bytes of the body decode to."""
        return msgspec.structs.replace(self, end=min(self.end, self.start + size)).content(raw, size)

    def _from_base64(self, raw: bytes, limit: int) -> bytes:
        if self.end - self.start <= limit:
            return from_base64(raw[self.start : self.end])
        # Lines can have any length, so the tail finds its groups of four by counting from the end.
        tail = b"".join(raw[self.end - limit // 4 : self.end].split())
        head = raw[self.start : self.start + limit - limit // 4]
        return from_base64(head) + from_base64(tail[len(tail) % 4 :])


def describe(fields: dict[bytes, bytes], default: bytes = b"text/plain") -> Part:
    """A part, as yet without its place, from the first values of its header fields."""
    content_type = both_ends(fields.get(b"content-type", b""), 2000, seam=b";")
    kind, charset, name, boundary = _read_type(content_type)
    encoding = fields.get(b"content-transfer-encoding", b"")[:20].strip(b' ";').lower()
    part = Part(kind or default, charset, encoding, name, boundary)
    if disposition := fields.get(b"content-disposition"):
        part.is_attachment = disposition[:10].lower() == b"attachment"
        part.name = parameters(disposition).get(b"filename", part.name)
    if part.name:
        part.name = decode_header(both_ends(part.name, 400), part.charset)
    return part


@functools.lru_cache(256)
def _read_type(value: bytes) -> tuple[bytes, bytes, bytes, bytes]:
    """The type, the charset, the name and the boundary."""
    named = _TYPE.match(value)
    kind = named[1].lower() if named else b""
    given = parameters(value if b";" in value else value.replace(b" ", b";", 1))
    boundary = given.get(b"boundary", b"").rstrip() if kind.startswith(b"multipart/") else b""
    return kind, given.get(b"charset", b"")[:40].strip(b"' ").lower(), given.get(b"name", b""), boundary


def _describe_block(block: bytes, in_digest: bool) -> Part:
    fields = first_values(unfolded_lines(block, 0, len(block), 60))
    return describe(fields, b"message/rfc822" if in_digest else b"text/plain")


# Most text parts have one of a few short header blocks.
_describe_usual = functools.lru_cache(256)(_describe_block)


def split(
    raw: bytes, top: Part, start: int, open_messages: bool = True, budget: int = MAX_SEARCHED_BYTES
) -> tuple[list[Part], bool]:
    """Every part in order, containers included, and whether the budgets reached to the end.

    `top` describes the message, and its body begins at `start`.
    """
    top.start, top.end = start, len(raw)
    if not top.boundary and top.type != b"message/rfc822":
        return [top], True
    splitter = _Splitter(raw, open_messages, budget)
    return splitter.parts, splitter.run(top)


class _Splitter:
    def __init__(self, raw: bytes, open_messages: bool, budget: int) -> None:
        self.raw = raw
        self.open_messages = open_messages
        self.budget = budget
        self.header_budget = MAX_PART_HEADER_BYTES
        self.parts: list[Part] = []
        self.open: dict[bytes, Part] = {}  # multiparts by boundary, outermost first

    def run(self, top: Part) -> bool:
        current: Part | None = self._enter(top)
        position = self.parts[-1].start
        while self.open and self._has_budget():
            found = self._next_delimiter(position)
            if found is None:
                break
            line_start, position, container, closes = found
            if current is not None:
                current.end = max(current.start, line_start - (self.raw[line_start - 1] == ord("\r")))
            current = None
            if not closes:
                current = self._enter(self._read_part(position, container))
                position = current.start
        if self._has_budget():
            return True
        self._add_last_texts(position)
        return False

    def _has_budget(self) -> bool:
        return self.budget > 0 and self.header_budget > 0 and len(self.parts) < MAX_PARTS

    def _enter(self, part: Part) -> Part:
        """Notes a part, and the message that it encloses if it is one. Returns the innermost."""
        self.parts.append(part)
        while self.open_messages and is_plain_message(part) and self._has_budget():
            within = part.within or (len(self.parts) - 1 if part.name or part.is_attachment else 0)
            part = self._read_part(part.start, None)
            part.within = within
            self.parts.append(part)
        if part.boundary:
            if part.type == b"multipart/alternative" and not part.choice:
                part.choice = len(self.parts)
            self.open.setdefault(part.boundary, part)
        return part

    def _read_part(self, start: int, container: Part | None) -> Part:
        end, body = find_body(self.raw, start)
        self.header_budget -= end - start
        if (
            container
            and (early := self.raw.find(b"\n--" + container.boundary, start - 1, min(end, start + _STEP)))
            >= 0
        ):
            end = body = max(start, early)  # headers only, without the blank line
        in_digest = container is not None and container.type == b"multipart/digest"
        block = both_ends(self.raw, SEARCHED_BYTES, start, end)
        described = (_describe_usual if len(block) < 200 else _describe_block)(block, in_digest)
        choice, within = (container.choice, container.within) if container else (0, 0)
        return msgspec.structs.replace(described, start=body, end=len(self.raw), choice=choice, within=within)

    def _next_delimiter(self, position: int) -> tuple[int, int, Part, bool] | None:
        """Where the line feed before it is, where the next line starts, whose it is, and if it closes."""
        raw = self.raw
        while self.budget > 0 and (dash := raw.find(b"-", position)) >= 0:
            dashes = _DASHES.search(raw, max(dash - 1, 0), dash + _STEP)
            if dashes is None:
                self.budget -= _STEP
                position = dash + _STEP - 2
                continue
            at = dashes.start()
            self.budget -= at - dash + _LINE_COST
            line, newline, _ = raw[at + 3 : at + 300].partition(b"\n")
            position = at + 3 + len(line) + len(newline)
            boundary = line.rstrip()  # RFC 2046 5.1.1: blanks may follow
            closes = boundary not in self.open
            container = self.open.get(boundary.removesuffix(b"--") if closes else boundary)
            if container is not None:
                while self.open.popitem()[1] is not container:
                    pass  # inner multiparts that were never closed
                if not closes:
                    self.open[boundary] = container
                return at, position, container, closes
        return None

    def _add_last_texts(self, position: int) -> None:
        """Behind too many parts or too much depth, finds the last texts without knowing the structure."""
        offset = max(position, len(self.raw) - SEARCHED_BYTES)
        tail = self.raw[offset:].lower()
        last_body = max(tail.rfind(b"\n\n"), tail.rfind(b"\n\r\n"))
        marks = (tail.rfind(b"text/html"), tail.rfind(b"text/plain"), last_body)
        starts = sorted({tail.rfind(b"\n--", 0, mark) for mark in marks if mark > 0} - {-1})
        if not starts and last_body >= 0:
            self.parts.append(Part(b"text/plain", start=offset + last_body, end=len(self.raw)))
        for at in starts:
            part = self._read_part(offset + (tail.find(b"\n", at + 1) + 1 or len(tail)), None)
            own_line = self.raw[offset + at : offset + min(at + 12, part.start - offset)].split()[0]
            end = self.raw.find(b"\n" + own_line, part.start - 1, part.start + SEARCHED_BYTES)
            part.end = part.end if end < 0 else max(end, part.start)
            self.parts.append(part)


def is_plain_message(part: Part) -> bool:
    return part.type == b"message/rfc822" and part.encoding not in (b"base64", b"quoted-printable")
