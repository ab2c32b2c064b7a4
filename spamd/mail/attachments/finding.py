"""What is asked of the child process about a file, and what it answers."""

import msgspec

from spamd.mail.attachments.kinds import FileKind
from spamd.mail.mime.parts import Part

UNREADABLE = "unreadable-attachment"
ENOUGH_TEXT = 16_000  # characters, after which a parser may stop


class Enclosure(msgspec.Struct, frozen=True, gc=False):
    """A part of a message that is worth opening."""

    part: Part
    kind: FileKind


class FileFinding(msgspec.Struct, gc=False):
    """Parsers add to it as they go, so what came before a fault is kept."""

    digest: str = ""  # of the file's bytes
    texts: list[str] = msgspec.field(default_factory=list)
    links: list[str] = msgspec.field(default_factory=list)
    signs: set[str] = msgspec.field(default_factory=set)
    ran_out_of_time: bool = False

    @property
    def has_enough_text(self) -> bool:
        return sum(map(len, self.texts)) >= ENOUGH_TEXT
