"""What is to be edited, and the bytes of the fields that this adds or tags."""

import binascii
import re

import msgspec

from spamd.mail.subjects import leading_tag, without_quoted_tags

MAX_LINE = 998  # RFC 5322 2.1.1
_LINE_END = re.compile(r"[\r\n\0]+[ \t]*")


class Edits(msgspec.Struct, frozen=True, gc=False):
    add: tuple[tuple[str, str], ...] = ()  # fields to put on top
    strip: bool = False  # remove incoming copies of our fields
    tag: str = ""  # goes in front of the Subject
    known_tags: tuple[str, ...] = ()  # a Subject that begins with one of these is not tagged again


def added_fields(subject: bytes, edits: Edits, newline: bytes) -> list[tuple[str, bytes]]:
    added = [(name, _fit(_one_line(value).encode(), len(name), newline)) for name, value in edits.add]
    if edits.tag:
        if not subject:
            added.append(("Subject", _encoded_tag(edits.tag, b"", newline).rstrip()))
        elif not _is_tagged(value := value_of(subject), edits):
            name = "X-Spam-Prev-Subject"
            lines = value[: 4 * MAX_LINE].replace(b"\r", b"").replace(b"\0", b"").rstrip().split(b"\n")
            added.append((name, newline.join(_fit(line, len(name), newline) for line in lines)))
    return added


def _one_line(text: str) -> str:
    return text if text.isprintable() else _LINE_END.sub(" ", text)


def value_of(field: bytes) -> bytes:
    return field.partition(b":")[2].lstrip(b" \t\r\n").removesuffix(b"\r")


def _is_tagged(value: bytes, edits: Edits) -> bool:
    return bool(leading_tag(value, (edits.tag, *edits.known_tags)))


def tagged_field(field: bytes, edits: Edits, newline: bytes) -> bytes:
    """`field` has no LF at its end."""
    value = value_of(field)
    if _is_tagged(value, edits):
        return field
    value = without_quoted_tags(value, (edits.tag, *edits.known_tags), newline)
    head = field.partition(b":")[0].rstrip(b" \t") + b": " + _encoded_tag(edits.tag, value, newline)
    first_line = value.partition(b"\n")[0]
    limit = 76 if first_line.startswith(b"=?") and len(first_line) < 76 else MAX_LINE  # RFC 2047 2
    if not value:
        head = head.rstrip()
    elif len(head.rpartition(b"\n")[2]) + len(first_line) > limit:
        head = head.rstrip() + newline + b" "
        if len(first_line) >= MAX_LINE:
            value = (
                _fit(first_line.removesuffix(b"\r"), 0, newline)
                + value[len(first_line.removesuffix(b"\r")) :]
            )
    return head + value + (b"\r" if field.endswith(b"\r") else b"")


def _encoded_tag(tag: str, value: bytes, newline: bytes) -> bytes:
    """RFC 2047 5 and 6.2: blanks set an encoded word apart, and those between two are not shown."""
    tag = _one_line(tag).lstrip()
    before_word = value.startswith(b"=?")
    if tag.isascii():
        return (tag.rstrip() + " " if before_word else tag).encode()
    text = tag if before_word else tag.rstrip()
    words = (
        binascii.b2a_base64(text[start : start + 10].encode(), newline=False)
        for start in range(0, len(text), 10)
    )
    return (newline + b" ").join(b"=?UTF-8?B?%b?=" % word for word in words) + b" "


def _fit(line: bytes, name_length: int, newline: bytes) -> bytes:
    """Folds a line that is over the limit: at a blank if there is one, else between two characters."""
    room = MAX_LINE - name_length - 3
    if len(line) <= room:
        return line
    pieces, start = [], 0
    while len(line) - start > room:
        cut = line.rfind(b" ", start + room // 2, start + room)
        if cut < 0:
            cut = next(
                (at for at in range(start + room, start + room - 4, -1) if line[at] & 0xC0 != 0x80),
                start + room,
            )
        pieces.append(line[start:cut])
        start = cut + (line[cut] == 32)
    return (newline + b" ").join([*pieces, line[start:]])
