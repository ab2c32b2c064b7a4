"""Turns what an admin types or pastes into the terms of a search."""

import re

from spamd.config.settings import Settings
from spamd.mail.text.visible import one_line
from spamd.service.users.names import Users, normal
from spamd.store.search import Terms

MOST_TERMS = 24
_LONGEST_TEXT = 2000
_WORD = re.compile(r'"([^"\\]++)"(?!\S)|(\S++)')
# What stands around a value in a header or in the MTA's log.
_LEAD = re.compile(r"^(?:(?:from|to|subject|message-id|mailto|queue_id|queued_as|id)[:=]|\[?IPv6:)", re.I)
_CLIENT = re.compile(r"\S*\[(?:IPv6:)?([0-9a-f]*+[.:][0-9a-f.:]++)\]\S*", re.IGNORECASE)
_PUNCTUATION = "<>()[]\"'“”„«»,;:\\"


def terms_in(text: str, settings: Settings) -> Terms:
    """Each word is a term, and so is a phrase in quotes. An address also stands for its user.

    >>> terms_in('[SPAM] "Sales  team" <Info+x@example.com>', Settings())
    [['Sales team'], ['Info+x@example.com', 'info+x@example.com', 'info@example.com']]
    """
    line = bare = one_line(text.encode(errors="replace"), _LONGEST_TEXT, set())  # as subjects are read
    for tag in settings.tags:  # remembered subjects lack them
        bare = re.sub(rf"(?<!\w){re.escape(tag.strip())}(?!\w)", " ", bare, flags=re.IGNORECASE)
    users, words = Users(settings.aliases), _words(bare) or _words(line) or text.split()
    return [_spellings(word, users) for word in words[:MOST_TERMS]]


def _words(line: str) -> list[str]:
    found = (phrase or _unwrapped(word) for phrase, word in _WORD.findall(line))
    return list(dict.fromkeys(filter(None, found)))


def _unwrapped(word: str) -> str:
    client = None if "@" in word else _CLIENT.fullmatch(word)
    return client[1] if client else _LEAD.sub("", word).strip(_PUNCTUATION)


def _spellings(word: str, users: Users) -> list[str]:
    return list(dict.fromkeys((word, normal(word), users.of(word)))) if "@" in word.strip("@") else [word]
