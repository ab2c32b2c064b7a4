"""From a report to the remembered messages that it is about."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from spamd.mail import likeness, mime
from spamd.mail.excerpt import Excerpt
from spamd.mail.fields import find_body, read_fields


class Mailbox(Protocol):
    """The remembered mail of one reporter, and of nobody else."""

    def sketches(self) -> tuple[NDArray[np.bytes_], NDArray[np.uint32]]: ...

    def excerpts(self, ids: Sequence[str]) -> dict[str, Excerpt]: ...


@dataclass(frozen=True, slots=True)
class Original:
    excerpt: Excerpt
    id: str | None  # None if it is not remembered


def find_originals(raw: bytes, mailbox: Mailbox, read: Callable[[bytes], Excerpt]) -> list[Original]:
    parts, _ = mime.split(raw, mime.describe(read_fields(raw)), find_body(raw, 0)[1], open_messages=False)
    attached = [part.content(raw, len(raw)) for part in parts if part.type == b"message/rfc822"]
    return [find_original(read(each), None, mailbox) for each in attached if each.strip()]


def find_original(excerpt: Excerpt, spam_id: str | None, mailbox: Mailbox) -> Original:
    ids, anchors = mailbox.sketches()
    rows = np.flatnonzero((anchors == np.frombuffer(likeness.sketch(excerpt), "<u4")).all(axis=1))
    for id, known in mailbox.excerpts([each.decode() for each in ids[rows[-20:]]]).items():
        if likeness.identity(known) == likeness.identity(excerpt):
            return Original(known, id)
    return Original(excerpt, None)
