"""Puts stored messages into the lesson log, for `learn` and `import`."""

import itertools
import re
import time
from collections.abc import Sequence

from spamd.cli.bulk import in_batches
from spamd.cli.output import progress
from spamd.config.settings import Settings
from spamd.lesson import Source
from spamd.mailboxes.stored import Stored
from spamd.service.scan.reading import Reader, is_empty, make_lesson
from spamd.service.users.names import Users
from spamd.store.records import Lesson
from spamd.store.store import Store

_DELIVERED_TO = re.compile(rb"Delivered-To:[ \t]*(\S+)")


def teach(settings: Settings, store: Store, messages: Sequence[tuple[str, Stored]], source: Source) -> int:
    """Returns how many were new. Each batch is committed, so an interrupted run can be repeated."""
    read, now, added = Reader(settings), time.time(), 0
    users = Users(settings.aliases)

    def prepare(label: str, message: Stored) -> Lesson | None:
        excerpt = read(raw := message.read())
        delivered = _DELIVERED_TO.search(raw, 0, 2000)  # so that `forget` can find it
        owner = users.of(delivered[1].decode(errors="replace")) if delivered else ""
        return None if is_empty(excerpt) else make_lesson(excerpt, label, source, now, owner=owner)

    with progress("Reading", len(messages)) as advance:
        for batch in in_batches(lambda batch: list(itertools.starmap(prepare, batch)), messages):
            added += store.lessons.append([lesson for lesson in batch if lesson])
            advance(len(batch))
    return added
