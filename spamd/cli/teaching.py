"""Puts stored messages into the lesson log, for `learn` and `import`."""

import time
from collections.abc import Sequence

from spamd.cli.bulk import in_batches
from spamd.cli.output import progress
from spamd.config.settings import Settings
from spamd.lesson import Source
from spamd.mail.mailboxes import Stored
from spamd.service.reading import Reader, is_empty, make_lesson
from spamd.store.lessons import Lesson
from spamd.store.store import Store


def teach(settings: Settings, store: Store, messages: Sequence[tuple[str, Stored]], source: Source) -> int:
    """Returns how many were new. Each batch is committed, so an interrupted run can be repeated."""
    read, now, added = Reader(settings), time.time(), 0

    def prepare(batch: Sequence[tuple[str, Stored]]) -> list[Lesson | None]:
        excerpts = [(label, read(message.read())) for label, message in batch]
        return [None if is_empty(x) else make_lesson(x, label, source, now) for label, x in excerpts]

    with progress("Reading", len(messages)) as advance:
        for batch in in_batches(prepare, messages):
            added += store.lessons.append([lesson for lesson in batch if lesson])
            advance(len(batch))
    return added
