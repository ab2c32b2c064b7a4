"""What the starter learns from: a subject and visible text, with no headers or markup."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Letter:
    label: str  # ham or spam
    language: str  # ISO 639, with no region or script: "pt", "zh"
    source: str  # the package or file, so that a measurement can hold out all of it
    subject: str
    text: str
    kind: str  # letters of one kind and language share one weight
