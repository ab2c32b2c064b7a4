"""Chooses which stored messages `spamd import` teaches."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from spamd.cli.bulk import in_batches
from spamd.cli.output import progress
from spamd.config.settings import Settings
from spamd.evaluate.order import arrival_time, interleave
from spamd.lesson import HAM, SPAM
from spamd.mail.folders import Folder
from spamd.mail.likeness import identity
from spamd.mail.mailboxes import Stored
from spamd.service.reading import Reader, is_empty


@dataclass(frozen=True, slots=True)
class Plan:
    mail: dict[str, list[Stored]]  # by label, oldest first
    left_out: dict[str, int]  # by reason

    def in_order(self) -> list[tuple[str, Stored]]:
        return interleave([(label, x) for x in messages] for label, messages in self.mail.items())


def make_plan(settings: Settings, folders: Sequence[Folder]) -> Plan:
    """A message filed under both labels is left out: each import would have it change sides twice."""
    labelled = [(folder.label, x) for folder in folders if folder.label for x in folder.messages]
    copies: dict[str | None, list[tuple[float, int]]] = defaultdict(list)
    for number, (key, time) in enumerate(_survey(settings, [message for _, message in labelled])):
        copies[key].append((time, number))
    left_out = Counter(empty=len(copies.pop(None, [])), duplicate=0, disputed=0)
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


def _survey(settings: Settings, messages: Sequence[Stored]) -> list[tuple[str | None, float]]:
    """The identity of each, or None if it is empty, and when it arrived."""
    read, facts = Reader(settings), []

    def look(batch: Sequence[Stored]) -> list[tuple[str | None, float]]:
        keys = [None if is_empty(x) else identity(x) for x in (read(message.read()) for message in batch)]
        return list(zip(keys, map(arrival_time, batch), strict=True))

    with progress("Sorting", len(messages)) as advance:
        for batch in in_batches(look, messages):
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
