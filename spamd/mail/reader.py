"""Any bytes to an excerpt, with bounded work."""

import functools
import hashlib
from collections.abc import Sequence

import msgspec

from spamd.mail.attachments.enclosures import find_enclosures
from spamd.mail.attachments.finding import Enclosure, FileFinding
from spamd.mail.attachments.kinds import FileKind
from spamd.mail.attachments.merging import Named, with_files
from spamd.mail.authentication import read_authentication
from spamd.mail.body import MAX_DECODED_BYTES, Body, read_body
from spamd.mail.excerpt import Excerpt
from spamd.mail.headers import Headers
from spamd.mail.mime.fields import (
    MAX_BLOCK_BYTES,
    MAX_FIELDS,
    find_body,
    message_ids,
    message_start,
    name_and_address,
    read_fields,
    unfolded_lines,
)
from spamd.mail.mime.parts import Part, describe, split
from spamd.mail.subjects import read_subject
from spamd.mail.text.bounds import both_ends, first_and_last
from spamd.mail.text.links import kept_links, links_in, names_other_domain
from spamd.mail.text.visible import one_line
from spamd.mail.threads import returned_ids

MAX_TEXT_BYTES = 4096
MAX_MARKUP_BYTES = 2048
MAX_LISTED_PARTS = 16

_LITTLE_TEXT = 80
_INNER_HEADER_BYTES = 1 << 15


class Outline(msgspec.Struct, gc=False):
    """A message whose header block and structure have been read."""

    raw: bytes
    lines: list[bytes]
    headers: Headers
    parts: list[Part]
    signs: set[str]
    reads_files: bool = False
    enclosures: Sequence[Enclosure] = ()
    file_signs: dict[bytes, set[str]] = msgspec.field(default_factory=dict)  # by name
    findings: Sequence[FileFinding] = ()  # one for each enclosure, once they have been opened

    @property
    def is_unopened(self) -> bool:
        return len(self.findings) < len(self.enclosures)


def read_excerpt(raw: bytes, tags: tuple[str, ...] = ("[SPAM] ",), authserv_id: str | None = None) -> Excerpt:
    """Opens no file, and never raises. Every string in the result is free of NUL and is valid Unicode."""
    return read_excerpts([outline(raw)], tags, authserv_id)[0]


def read_excerpts(
    outlines: Sequence[Outline], tags: tuple[str, ...], authserv_id: str | None
) -> list[Excerpt]:
    """Each step is taken for all the messages in turn, which keeps its code in the processor's caches."""
    bodies = [
        read_body(x.raw, _body_parts(x) if x.findings else x.parts, MAX_TEXT_BYTES, x.signs, x.reads_files)
        for x in outlines
    ]
    return [_excerpt(x, body, tags, authserv_id) for x, body in zip(outlines, bodies, strict=True)]


def outline(raw: bytes, find_files: bool = False) -> Outline:
    if raw.find(b"\n", 0, -1) < 0:  # its lines, if it has any, end in CR alone
        raw = both_ends(raw, MAX_DECODED_BYTES, seam=b"\r").removesuffix(b"\n").replace(b"\r", b"\n")
    signs: set[str] = set()
    start = message_start(raw)
    end, body_start = find_body(raw, start)
    lines = unfolded_lines(raw, start, end)
    if len(lines) >= MAX_FIELDS or end - start > MAX_BLOCK_BYTES:
        signs.add("many-headers")
    headers = Headers(lines)
    parts, is_whole = split(raw, describe(headers.first), body_start)
    if not is_whole:
        signs.add("many-parts")
    message = Outline(raw, lines, headers, parts, signs)
    if find_files:
        message.reads_files = True
        message.enclosures = find_enclosures(raw, parts, message.file_signs)
    return message


def _body_parts(message: Outline) -> list[Part]:
    """An attached page that could not be opened is still read as a text part."""
    opened = [
        x.part for x, finding in zip(message.enclosures, message.findings, strict=True) if any(finding.texts)
    ]
    return [part for part in message.parts if part not in opened]


def _excerpt(message: Outline, body: Body, tags: tuple[str, ...], authserv_id: str | None) -> Excerpt:
    headers, parts, signs = message.headers, message.parts, message.signs
    fields, text = headers.first, body.text(MAX_TEXT_BYTES)
    if len(text) < _LITTLE_TEXT and not body.attached:
        _note_little_text(body, parts, signs)
    charset, kinds, attachments = _listed(parts, signs)
    subject = read_subject(fields.get(b"subject", b""), tags, charset, signs)
    name, sender = name_and_address(fields.get(b"from", b""), charset)
    sender_name = one_line(name, 200, signs)
    if names_other_domain(sender_name, sender):
        signs.add("name-differs")

    excerpt = Excerpt(
        headers=headers.block(subject.encode()),
        subject=subject,
        sender=sender,
        sender_name=sender_name,
        message_id="".join(message_ids(fields.get(b"message-id", b""))[:1]),
        text=text.decode("utf-8", "ignore"),
        markup=body.markup[:MAX_MARKUP_BYTES],
        links=kept_links(body.links + links_in(text)),
        parts=kinds,
        attachments=attachments,
        signs=tuple(sorted(signs)),
        returned_ids=returned_ids(message.raw, fields, sender, parts),
        authentication=read_authentication(message.lines, authserv_id) if authserv_id else (),
    )
    found = _found(message) if message.findings or message.file_signs else []
    if body.attached:
        found += [_attached_message(message, parts[at], inner) for at, inner in body.attached.items()]
    return with_files(excerpt, found, MAX_TEXT_BYTES) if found else excerpt


def _attached_message(message: Outline, part: Part, body: Body) -> Named:
    fields = read_fields(message.raw[part.start : part.start + _INNER_HEADER_BYTES])
    texts = [
        read_subject(fields.get(b"subject", b""), (), b"", set()),
        body.text(MAX_TEXT_BYTES).decode("utf-8", "ignore"),
    ]
    digest = hashlib.sha256("".join(texts).encode()).hexdigest()
    return Named(
        one_line(part.name or part.type, 120, set()), FileFinding(digest, texts, [*kept_links(body.links)])
    )


def _found(message: Outline) -> list[Named]:
    """A picture counts only if it holds an address."""
    found, by_name = [], dict(message.file_signs)
    for enclosure, finding in zip(message.enclosures, message.findings, strict=False):
        if enclosure.kind is not FileKind.PICTURE or finding.links:
            signs = finding.signs | by_name.pop(enclosure.part.name, set())
            found.append(
                (enclosure.part.name or enclosure.part.type, msgspec.structs.replace(finding, signs=signs))
            )
    # Of the files that were not opened, one stands for all that have the same signs.
    alike = {frozenset(signs): name for name, signs in by_name.items()}
    found += [(name, FileFinding(signs=set(signs))) for signs, name in alike.items()]
    return [Named(one_line(name, 120, set()), finding) for name, finding in found]


def _listed(parts: list[Part], signs: set[str]) -> tuple[bytes, tuple[str, ...], tuple[str, ...]]:
    """The first charset, what kind each part is, and the file names."""
    charset, kinds, names = b"", [], []
    for part in parts:
        charset = charset or part.charset
        kinds.append(_kind(part.type, part.charset, part.encoding))
        if part.name:
            names.append(part.name)
    shown = [one_line(name, 120, signs) for name in first_and_last(names, MAX_LISTED_PARTS)]
    return charset, tuple(first_and_last(kinds, MAX_LISTED_PARTS)), tuple(shown)


@functools.lru_cache(256)
def _kind(*words: bytes) -> str:
    return b" ".join(filter(None, words)).decode("ascii", "replace").replace("\0", "")


def _note_little_text(body: Body, parts: list[Part], signs: set[str]) -> None:
    if body.has_image or any(part.type.startswith(b"image/") for part in parts):
        signs.add("image-only")
    elif any(part.name or part.is_attachment or part.type.startswith(b"application/") for part in parts):
        signs.add("attachment-only")
    elif not any(body.texts):
        signs.add("no-text")
