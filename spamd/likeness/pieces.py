"""A message with files is a near copy of another if its longest text is near, and the rest is the same.

So neither a shared covering note nor shared terms of business make two messages copies.
"""

from spamd.likeness.letters import squeeze
from spamd.mail.excerpt import Excerpt


def longest_text(excerpt: Excerpt) -> str:
    return max(excerpt.texts, key=len) if excerpt.files else excerpt.text


def other_pieces(excerpt: Excerpt) -> list[str]:
    """The other texts, and for a file that has none its digest. Empty if no file was opened."""
    if not excerpt.digests:
        return []
    texts = excerpt.texts
    mute = [file.digest for file in excerpt.files if not file.lines]
    texts.remove(max(texts, key=len))
    return sorted(filter(None, (*(wording(text).decode() for text in texts), *mute)))


def wording(text: str) -> bytes:
    """Without digits, because copies differ in their amounts and reference numbers."""
    return squeeze(text, without=b"0123456789")
