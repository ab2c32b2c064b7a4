"""One labelled message of a corpus."""

import unicodedata
from dataclasses import dataclass

from spamd.mailboxes.stored import Stored


@dataclass(frozen=True, slots=True)
class Sample:
    label: str
    content: Stored | bytes | str  # a message, or bare text

    def raw(self) -> bytes:
        if isinstance(self.content, Stored):
            return self.content.read()
        if isinstance(self.content, bytes):
            return self.content
        return b"Content-Type: text/plain; charset=utf-8\n\n" + self.content.encode()


def plain_label(name: str) -> str:
    """
    >>> plain_label(" Not  Spam. ")
    'not-spam'
    """
    return "-".join(unicodedata.normalize("NFKC", name).lower().split()).removesuffix(".")
