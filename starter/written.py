"""Model-written mail, from written/LABEL-LANGUAGE.txt, or LABEL-LANGUAGE-KIND.txt for a kind of its own.

A line "%" separates the messages of a file, and the first line of each is its subject.
"""

from collections.abc import Iterator
from pathlib import Path

from starter.letters import Letter

FOLDER = Path(__file__).with_name("written")


def letters() -> Iterator[Letter]:
    for label in ("ham", "spam"):
        for path in sorted(FOLDER.glob(f"{label}-*.txt")):
            language, _, kind = path.stem.removeprefix(f"{label}-").partition("-")
            for message in path.read_text(encoding="utf-8").split("\n%\n"):
                subject, _, text = message.strip().partition("\n")
                yield Letter(label, language, f"written/{path.name}", subject, text, kind or "written")


def footers() -> list[str]:
    """What lists, providers and devices put under good mail and spam alike."""
    return (FOLDER / "footers.txt").read_text(encoding="utf-8").split("\n%\n")
