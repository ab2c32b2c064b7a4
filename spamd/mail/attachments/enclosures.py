"""Which parts of a message are worth opening."""

from spamd.mail.attachments.finding import Enclosure
from spamd.mail.attachments.kinds import HEAD_BYTES, FileKind, kind_of, signs_of_file
from spamd.mail.mime.parts import Part, is_plain_message
from spamd.mail.text.bounds import first_and_last

MAX_FILES = 8

_BODY_TYPES = (b"text/plain", b"text/html")


def file_name(part: Part) -> str:
    return part.name.decode("utf-8", "ignore")


def find_enclosures(raw: bytes, parts: list[Part], signs: dict[bytes, set[str]]) -> list[Enclosure]:
    """Notes in `signs`, by file name, what shows without opening a file. Pictures come last, by size."""
    files, pictures = [], []
    for part in parts:
        is_body = part.type in _BODY_TYPES and not (part.is_attachment or (part.name and len(parts) > 1))
        if is_body or part.boundary or is_plain_message(part):  # the last two have parts of their own
            continue
        name = file_name(part)
        kind = kind_of(part.head(raw, HEAD_BYTES * 3 // 2), name, part.type)
        if noticed := signs_of_file(name, kind, part.type):
            signs[part.name] = noticed
        if kind is FileKind.PICTURE:
            pictures.append(Enclosure(part, kind))
        elif kind is not None:
            files.append(Enclosure(part, kind))
    pictures.sort(key=lambda picture: picture.part.start - picture.part.end)
    return (first_and_last(files, MAX_FILES) + pictures)[:MAX_FILES]
