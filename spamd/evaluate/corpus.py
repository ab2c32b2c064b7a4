"""Labelled messages in delivery order."""

from dataclasses import dataclass
from pathlib import Path

from spamd.mail.mailboxes import Stored


@dataclass(frozen=True, slots=True)
class Sample:
    label: str
    stored: Stored

    def raw(self) -> bytes:
        return self.stored.read()


def read_corpus(path: Path) -> list[Sample]:
    lines = (line.split(" ", 1) for line in (path / "index").read_text().splitlines())
    return [Sample(label, Stored(name, str(path / name))) for label, name in lines]
