"""Chooses which stored messages `spamd import` teaches."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from spamd.cli.bulk import in_batches
from spamd.cli.output import progress
from spamd.config.settings import Settings
from spamd.evaluate.order import arrival_time
from spamd.lesson import HAM, SPAM
from spamd.likeness.identity import identity
from spamd.mail.mime.fields import read_fields
from spamd.mailboxes.folders import Folder
from spamd.mailboxes.stored import Stored
from spamd.service.learning.mixing import interleave
from spamd.service.scan.reading import Reader, is_empty


@dataclass(frozen=True, slots=True)
class Plan:
    mail: dict[str, list[Stored]]  # by label, oldest first
    left_out: dict[str, int]  # by reason

    def in_order(self) -> list[tuple[str, Stored]]:
        return interleave([(label, x) for x in messages] for label, messages in self.mail.items())


def make_plan(settings: Settings, folders: Sequence[Folder]) -> Plan:
    """A message filed under both labels is left out: each import would have it change sides twice."""
    labelled = [(folder.label, x) for folder in folders if folder.label for x in folder.messages]
    copies: dict[str, list[tuple[float, int]]] = defaultdict(list)
    left_out = Counter(empty=0, flagged=0, duplicate=0, disputed=0)
    for number, facts in enumerate(_survey(settings, [message for _, message in labelled])):
        if facts.identity is None:
            left_out["empty"] += 1
        elif facts.is_flagged and labelled[number][0] == HAM:  # without a Junk rule, spam stays in the Inbox
            left_out["flagged"] += 1
        else:
            copies[facts.identity].append((facts.time, number))
    mail: dict[str, list[Stored]] = {HAM: [], SPAM: []}
    for group in sorted(map(sorted, copies.values())):
        label, message = labelled[group[0][1]]
        if all(labelled[number][0] == label for _, number in group):
            mail[label].append(message)
            left_out["duplicate"] += len(group) - 1
        else:
            left_out["disputed"] += len(group)
    room = _share_out(settings.retention.lessons, {label: len(x) for label, x in mail.items()})
    left_out["too_old"] = sum(map(len, mail.values())) - sum(room.values())
    return Plan({label: x[len(x) - room[label] :] for label, x in mail.items()}, dict(left_out))


class _Facts(NamedTuple):
    identity: str | None  # None if the message is empty
    time: float
    is_flagged: bool


def _survey(settings: Settings, messages: Sequence[Stored]) -> list[_Facts]:
    read, facts = Reader(settings), []

    def look(message: Stored) -> _Facts:
        excerpt = read(raw := message.read())
        is_flagged = read_fields(raw).get(b"x-spam-flag", b"").upper() == b"YES"
        return _Facts(None if is_empty(excerpt) else identity(excerpt), arrival_time(message), is_flagged)

    with progress("Sorting", len(messages)) as advance:
        for batch in in_batches(lambda batch: list(map(look, batch)), messages):
            facts += batch
            advance(len(batch))
    return facts


def _share_out(limit: int, wanted: Mapping[str, int]) -> dict[str, int]:
    """The rarer label loses nothing unless it fills half the limit.

    >>> _share_out(100, {"ham": 900, "spam": 30})
    {'spam': 30, 'ham': 70}
    """
    rare, common = sorted(wanted, key=wanted.__getitem__)
    kept = min(wanted[rare], limit // 2)
    return {rare: kept, common: min(wanted[common], limit - kept)}
