"""A message that came as a file: in a transfer encoding, under another type, or as winmail.dat."""

from collections.abc import Iterator

from tnefparse import TNEF

from spamd.mail.attachments.enclosures import file_name
from spamd.mail.attachments.finding import FileFinding
from spamd.mail.attachments.formats.file import MAX_INNER_BYTES, File
from spamd.mail.reader import outline, read_excerpt
from spamd.mail.text.charsets import to_utf8


def read_message(file: File, finding: FileFinding) -> Iterator[File]:
    excerpt = read_excerpt(file.data)
    finding.texts += excerpt.subject, excerpt.text
    finding.links += excerpt.links
    message = outline(file.data, find_files=True)
    finding.signs.update(*message.file_signs.values())
    for part in (enclosure.part for enclosure in message.enclosures):
        yield File(part.head(message.raw, MAX_INNER_BYTES), file_name(part), part.charset)


def read_tnef(file: File, finding: FileFinding) -> Iterator[File]:
    message = TNEF(file.data, do_checksum=False)
    if message.htmlbody:
        yield File(_as_utf8(message.htmlbody), ".html")
    elif message.body:
        finding.texts.append(_as_utf8(message.body).decode())
    yield from (File(each.data, each.long_filename()) for each in message.attachments)


def _as_utf8(text: str | bytes) -> bytes:
    return text.encode() if isinstance(text, str) else to_utf8(text)
