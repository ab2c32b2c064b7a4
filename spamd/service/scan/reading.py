"""Reads a message as this site does, and makes lessons of it."""

import re
from collections.abc import Iterable, Iterator

import msgspec

from spamd.config.settings import Settings
from spamd.lesson import Source
from spamd.likeness.copy_key import copy_key
from spamd.likeness.fingerprint import fingerprint
from spamd.likeness.identity import identity
from spamd.mail.attachments.opener import Opener, unread
from spamd.mail.excerpt import Excerpt
from spamd.mail.reader import Outline, outline, read_excerpts
from spamd.service.users.secret_keys import KEY_IN_ADDRESS
from spamd.store.records import ADMIN, Lesson, Mail

_KEY = re.compile(KEY_IN_ADDRESS.encode(), re.IGNORECASE)
_HELD_BYTES = 1 << 18


class Reader:
    def __init__(self, settings: Settings) -> None:
        self._tags = settings.tags
        self._authserv_id = settings.policy.authserv_id
        self._has_keys = settings.feedback.secret_addresses
        self._reads_files, self._opener = settings.attachments.read, Opener()

    def __call__(self, raw: bytes) -> Excerpt:
        return self.all((raw,))[0]

    def outline(self, raw: bytes) -> Outline:
        return outline(raw, self._reads_files)

    def open(self, message: Outline) -> None:
        """Blocks while a child process reads the message's files."""
        message.findings = self._opener.open(message.raw, message.enclosures)

    def leave_unopened(self, message: Outline) -> None:
        message.findings = [unread(message.raw, x) for x in message.enclosures]

    def all(self, messages: Iterable[bytes | Outline]) -> list[Excerpt]:
        """Opens the files that are still unopened."""
        outlines = [x if isinstance(x, Outline) else self.outline(x) for x in messages]
        for message in outlines:
            if message.is_unopened:
                self.open(message)
        excerpts = read_excerpts(outlines, self._tags, self._authserv_id)
        return list(map(_without_keys, excerpts)) if self._has_keys else excerpts

    def streamed(self, raws: Iterable[bytes]) -> Iterator[Excerpt]:
        """As `all`, for any amount of mail: only a little of it is held at a time."""
        held, size = [], 0
        for raw in raws:
            held.append(raw)
            size += len(raw)
            if size > _HELD_BYTES:
                yield from self.all(held)
                held, size = [], 0
        yield from self.all(held)


def _without_keys(excerpt: Excerpt) -> Excerpt:
    """A secret address may stand anywhere in a message, and must not be stored with it."""
    if not _KEY.search(excerpt.encode()):
        return excerpt
    return msgspec.convert(_masked(excerpt), Excerpt)


def _masked(value: object) -> object:
    match value:
        case bytes():
            return _KEY.sub(b"key", value)
        case str():
            return _KEY.sub(b"key", value.encode()).decode()
        case tuple():
            return tuple(map(_masked, value))
        case msgspec.Struct():
            return {name: _masked(field) for name, field in msgspec.structs.asdict(value).items()}
    return value


def is_empty(excerpt: Excerpt) -> bool:
    return not (excerpt.headers or excerpt.text)


def make_lesson(
    excerpt: Excerpt,
    label: str,
    source: Source,
    time: float,
    teacher: str = ADMIN,
    mail: Mail | None = None,
    owner: str = "",
) -> Lesson:
    unopened = mail is not None and mail.is_of_first_format
    return Lesson(
        time=time,
        label=label,
        source=source,
        teacher=teacher,
        identity=identity(excerpt),
        mail_id=mail.id if mail else None,
        verdict=mail.label if mail else None,
        copy_key=copy_key(excerpt) if source.overrides else "",
        fingerprint=fingerprint(excerpt, unopened).encode() if source.overrides else b"",
        excerpt=excerpt.encode(),
        owner=owner,
    )
