"""A list of messages as the TREC spam track wrote it: LABEL PATH on each line, in delivery order."""

import os
from collections.abc import Iterator

from spamd.evaluate.sample import Sample, plain_label
from spamd.failures import BadInput, MissingInput
from spamd.mailboxes.stored import Stored


def read_index(name: str, content: str) -> list[Sample]:
    """A path starts from the index's own folder."""
    samples = []
    spellings: dict[str, str] = {}
    for line, label, given in _entries(name, content):
        path = os.path.join(os.path.dirname(name), given)
        if not os.path.isfile(path) and not os.path.isfile(path := path.replace("\\", "/")):
            raise MissingInput(f"{name} line {line}: there is no file {path}. A line is LABEL PATH")
        if spellings.setdefault(path, label) != label:
            raise BadInput(
                f"{name} line {line}: {given} was listed before as {spellings[path]}. "
                "For a TREC corpus, use full/index and choose the feedback with --regime"
            )
        samples.append(Sample(plain_label(label), Stored(given, path)))
    return samples


def _entries(name: str, content: str) -> Iterator[tuple[int, str, str]]:
    for number, line in enumerate(content.splitlines(), 1):
        match line.strip().split(maxsplit=1):
            case [first, *_] if first.startswith("#"):
                continue
            case [label, path]:
                yield number, label, path
            case [_]:
                raise BadInput(f"{name} line {number}: expected a label, a space and a path")
