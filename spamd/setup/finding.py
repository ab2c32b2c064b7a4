"""One result of a check."""

from dataclasses import dataclass
from typing import Literal

AS_PRINTED = "as in the lines that `spamd init` prints"


@dataclass(frozen=True, slots=True)
class Finding:
    level: Literal["ok", "warning", "problem"]
    text: str
    fix: str = ""


def ok(text: str) -> Finding:
    return Finding("ok", text)


def warning(text: str, fix: str) -> Finding:
    return Finding("warning", text, fix)


def problem(text: str, fix: str) -> Finding:
    """Mail is delayed, or reports are lost, or strangers can teach."""
    return Finding("problem", text, fix)
