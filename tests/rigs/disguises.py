"""Ways to hide a spam's words from a filter while a reader still sees them."""

import html
import random
import re
from collections.abc import Callable

from spamd.mail.excerpt import Excerpt

PADDING_WORDS = 500
_CYRILLIC = str.maketrans("aceopxyABCEHKMOPTX", "асеорхуАВСЕНКМОРТХ")
_FULL_WIDTH = {code: code + 0xFEE0 for code in range(0x21, 0x7F) if chr(code).isalpha()}
_PLAIN_WORD = re.compile(r"(?<!\S)[A-Za-z]{3,}(?=[.,!?]?(?!\S))")

# From a text, a supply of good words and a source of chance, to a content type and a body.
Disguise = Callable[[str, list[str], random.Random], tuple[str, str]]


def _each_word(change: Callable[[str], str]) -> Disguise:
    return lambda text, good, chance: ("text/plain", _PLAIN_WORD.sub(lambda x: change(x[0]), text))


def _page(text: str) -> str:
    return html.escape(text, quote=False).replace("\n", "<br>\n")


def _hidden(text: str, good: list[str], chance: random.Random) -> tuple[str, str]:
    salt = html.escape(" ".join(chance.choices(good, k=PADDING_WORDS)))
    return "text/html", f'<div style="display:none">{salt}</div>{_page(text)}'


def _salted(text: str, good: list[str], chance: random.Random) -> tuple[str, str]:
    def salt(word: re.Match[str]) -> str:
        return (
            f'{word[0][:2]}<span style="font-size:0">{html.escape(chance.choice(good))}</span>{word[0][2:]}'
        )

    return "text/html", _PLAIN_WORD.sub(salt, _page(text))


def _commented(text: str, good: list[str], chance: random.Random) -> tuple[str, str]:
    return "text/html", _PLAIN_WORD.sub(lambda x: f"{x[0][:2]}<!-- -->{x[0][2:]}", _page(text))


def _appended_words(text: str, good: list[str], chance: random.Random) -> tuple[str, str]:
    return "text/plain", text + "\n\n" + " ".join(chance.choices(good, k=PADDING_WORDS))


def _padded(before: int, after: int) -> Disguise:
    def running(size: int, good: list[str], chance: random.Random) -> str:
        start = chance.randrange(max(1, len(good) - size))
        return " ".join(good[start : start + size]).encode()[:size].decode(errors="ignore")

    return lambda text, *supply: (
        "text/plain",
        f"{running(before, *supply)}\n\n{text}\n\n{running(after, *supply)}",
    )


PADDINGS: dict[str, Disguise] = {
    "1,500 bytes of good text in front": _padded(1500, 0),
    "700 bytes of good text behind": _padded(0, 700),
    "700 bytes on each side": _padded(700, 700),
    "500 good words behind": _appended_words,
}
DISGUISES: dict[str, Disguise] = {
    "none": lambda text, good, chance: ("text/plain", text),
    "zero-width spaces": _each_word("\u200b".join),
    "Cyrillic lookalikes": _each_word(lambda word: word[:-1].translate(_CYRILLIC) + word[-1]),
    "full-width letters": _each_word(lambda word: word.translate(_FULL_WIDTH)),
    "500 hidden ham words": _hidden,
    "hidden ham inside words": _salted,
    "comments inside words": _commented,
}


def disguised(excerpt: Excerpt, disguise: Disguise, good: list[str], chance: random.Random) -> bytes:
    """A message with the excerpt's headers, and its text in disguise."""
    kind, body = disguise(excerpt.text, good, chance)
    headers = re.sub(rb"(?im)^content-(?:type|transfer-encoding):.*\n", b"", excerpt.headers)
    described = f"Content-Type: {kind}; charset=utf-8\nContent-Transfer-Encoding: 8bit\n\n"
    return headers + (described + body).encode()
