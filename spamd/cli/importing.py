"""Chooses which stored messages `spamd import` teaches."""

import os
import pickle
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, NamedTuple

from spamd.cli.teaching import Fields, read_lessons
from spamd.config.settings import Settings
from spamd.evaluate.order import arrival_time
from spamd.lesson import DAY, HAM, SPAM, Source
from spamd.mailboxes.folders import Folder
from spamd.mailboxes.passed_over import PassedOver
from spamd.store.records import Lesson

UNOPENED_DAYS = 14  # by then, whoever reads this inbox has passed it by rather than not yet seen it


class Candidate(NamedTuple):
    arrived: float
    offset: int  # of its lesson in the plan's file
    size: int
    label: str


@dataclass(frozen=True, slots=True)
class ImportPlan:
    mail: dict[str, list[Candidate]]  # by label, oldest first
    left_out: dict[str, int]  # by reason
    _file: IO[bytes]

    def lesson(self, candidate: Candidate) -> Lesson:
        """Safe in forked processes, which share the file's position."""
        lesson: Lesson = pickle.loads(os.pread(self._file.fileno(), candidate.size, candidate.offset))
        return lesson


@contextmanager
def make_plan(settings: Settings, folders: Sequence[Folder], passed: PassedOver) -> Iterator[ImportPlan]:
    """The lessons wait in a nameless file that only this process can open. /tmp may be memory."""
    with tempfile.TemporaryFile(dir=os.environ.get("TMPDIR", "/var/tmp")) as file:
        left_out = Counter(flagged=0, unopened=0, duplicate=0, disputed=0)
        copies: dict[str, list[Candidate]] = defaultdict(list)
        for lesson, arrived, objection in _survey(settings, folders, passed):
            if objection:
                left_out[objection] += 1
            else:
                offset, size = file.tell(), file.write(pickle.dumps(lesson))
                copies[lesson.identity].append(Candidate(arrived, offset, size, lesson.label))
        file.flush()
        mail: dict[str, list[Candidate]] = {HAM: [], SPAM: []}
        for first, *others in sorted(map(sorted, copies.values())):
            if all(x.label == first.label for x in others):
                mail[first.label].append(first)
                left_out["duplicate"] += len(others)
            else:  # each import would have it change sides twice
                left_out["disputed"] += 1 + len(others)
        room = _share_out(settings.retention.lessons, {label: len(x) for label, x in mail.items()})
        left_out["too_old"] = sum(map(len, mail.values())) - sum(room.values())
        yield ImportPlan(
            {label: x[len(x) - room[label] :] for label, x in mail.items()}, dict(left_out), file
        )


def _survey(
    settings: Settings, folders: Sequence[Folder], passed: PassedOver
) -> Iterator[tuple[Lesson, float, str | None]]:
    """Each message's lesson, its time of arrival, and why it may be spam that nobody has sorted."""
    messages = [(folder.label, x) for folder in folders if folder.label for x in folder.messages]
    in_inbox = [folder.is_inbox for folder in folders if folder.label for _ in folder.messages]

    def judge(number: int, lesson: Lesson, fields: Fields) -> tuple[Lesson, float, str | None]:
        _, message = messages[number]
        arrived = arrival_time(message, fields)
        if lesson.label == HAM and fields.get(b"x-spam-flag", b"").upper() == b"YES":
            return lesson, arrived, "flagged"
        if in_inbox[number] and message.marks.is_unopened and arrived > lesson.time - UNOPENED_DAYS * DAY:
            return lesson, arrived, "unopened"
        return lesson, arrived, None

    for batch in read_lessons(settings, messages, Source.IMPORT, passed, judge):
        yield from batch


def _share_out(limit: int, wanted: Mapping[str, int]) -> dict[str, int]:
    """The rarer label loses nothing unless it fills half the limit.

    >>> _share_out(100, {"ham": 900, "spam": 30})
    {'spam': 30, 'ham': 70}
    """
    rare, common = sorted(wanted, key=wanted.__getitem__)
    kept = min(wanted[rare], limit // 2)
    return {rare: kept, common: min(wanted[common], limit - kept)}
