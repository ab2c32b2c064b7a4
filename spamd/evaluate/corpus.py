"""Reads a corpus in any of its forms: an index, labelled folders, or a table of texts."""

import dataclasses
import itertools
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import webencodings

from spamd.evaluate.index import read_index
from spamd.evaluate.order import arrival_time
from spamd.evaluate.sample import Sample, plain_label
from spamd.evaluate.table import read_table
from spamd.failures import BadInput, MissingInput
from spamd.lesson import HAM, SPAM
from spamd.mail.mime.fields import MAX_BLOCK_BYTES, read_fields
from spamd.mailboxes.folders import find_folders
from spamd.mailboxes.passed_over import PassedOver
from spamd.mailboxes.stored import (
    Stored,
    find_messages,
    in_file,
    is_bookkeeping,
    is_maildir,
    read_mail,
    unreadable,
)
from spamd.service.learning.mixing import interleave

MAX_LABELS = 32  # each takes a column of the model
_INDEXES = ("index", "full/index")
_TABLES = (".csv", ".tsv")
_PACKED = (".gz", ".tgz", ".xz", ".bz2", ".zst", ".zip", ".tar")


def read_corpus(
    path: Path, columns: tuple[str, str] | None = None, spam_label: str = "", passed: PassedOver | None = None
) -> list[Sample]:
    """In delivery order. With a `spam_label`, that one is spam and all others are ham."""
    try:
        samples = _read(path, columns, passed or PassedOver())
    except OSError as error:
        raise unreadable(error, str(path)) from None
    if spam_label:
        samples = _as_ham_and_spam(samples, plain_label(spam_label))
    labels = labels_of(samples)
    if not labels:
        raise MissingInput(f"{path} holds no messages")
    if len(labels) == 1:
        raise BadInput(f'{path} has only one label, "{labels[0][:40]}". It takes two to measure anything')
    if len(labels) > MAX_LABELS:
        raise BadInput(f"{path} has {len(labels):,} different labels; the limit is {MAX_LABELS}")
    return samples


def labels_of(samples: Iterable[Sample]) -> tuple[str, ...]:
    """Ham first, as the model has it."""
    return tuple(sorted({sample.label for sample in samples}, key=lambda x: (x != HAM, x != SPAM, x)))


def _read(path: Path, columns: tuple[str, str] | None, passed: PassedOver) -> list[Sample]:
    if path.is_dir():
        index = next((path / name for name in _INDEXES if (path / name).is_file()), None)
        return read_index(str(index), _text_of(index)) if index else _read_folders(path, passed)
    if path.suffix.lower() in _PACKED and path.exists():
        raise BadInput(f"{path} is an archive: unpack it first")
    if columns or path.suffix.lower() in _TABLES:
        return _mixed(read_table(str(path), _text_of(path), columns))
    return read_index(str(path), _text_of(path))


def _text_of(path: Path) -> str:
    try:
        return str(webencodings.decode(path.read_bytes(), "utf-8", "strict")[0])
    except UnicodeDecodeError:
        raise BadInput(f"{path} is not text in UTF-8. Save it as UTF-8") from None


def _mixed(samples: list[Sample]) -> list[Sample]:
    """A table that is sorted by label has lost its order."""
    runs = [list(run) for _, run in itertools.groupby(samples, lambda sample: sample.label)]
    return interleave(runs) if len(runs) == len(labels_of(samples)) else samples


def _read_folders(root: Path, passed: PassedOver) -> list[Sample]:
    groups = _by_role(root, passed) or _by_name(root, passed)
    ordered = [[Sample(label, x) for x in _oldest_first(groups[label], passed)] for label in sorted(groups)]
    passed.refuse_locked_mail()
    return interleave(ordered)


def _oldest_first(messages: list[Stored], passed: PassedOver) -> list[Stored]:
    heads = ((x, read_mail(x, passed, MAX_BLOCK_BYTES)) for x in messages)
    timed = [(arrival_time(x, read_fields(head)), x) for x, head in heads if head]
    return [message for _, message in sorted(timed, key=lambda pair: pair[0])]


def _label_of(entry: Path) -> str:
    return plain_label(entry.name if entry.is_dir() and entry.suffix != ".mbox" else entry.stem)


def _by_role(root: Path, passed: PassedOver) -> dict[str, list[Stored]]:
    """A mail store, as `spamd import` sees it. Empty if the folders are rather named for labels."""
    if HAM in map(_label_of, root.iterdir()):
        return {}
    groups: dict[str, list[Stored]] = defaultdict(list)
    unread = PassedOver()
    for folder in find_folders([root], unread):
        if folder.label:
            groups[folder.label] += folder.messages
    if len(groups) < 2 and not is_maildir(str(root)):
        return {}
    passed.update(unread)
    return groups


def _by_name(root: Path, passed: PassedOver) -> dict[str, list[Stored]]:
    """A loose file, such as a README, is no label unless it is an mbox."""
    groups: dict[str, list[Stored]] = defaultdict(list)
    for entry in sorted(root.iterdir()):
        if is_bookkeeping(entry.name) or entry.suffix in _PACKED:
            passed.add(str(entry), "hidden or packed, and so no label")
        elif entry.is_dir() or any(x.span for x in in_file(str(entry), PassedOver())):
            groups[_label_of(entry)] += find_messages([entry], passed)
        else:
            passed.add(str(entry), "neither a folder nor an mbox, and so no label")
    return groups


def _as_ham_and_spam(samples: list[Sample], spam_label: str) -> list[Sample]:
    if samples and spam_label not in (labels := labels_of(samples)):
        raise BadInput(f'no message has the label "{spam_label}". There are: {", ".join(labels)[:200]}')
    return [dataclasses.replace(x, label=SPAM if x.label == spam_label else HAM) for x in samples]
