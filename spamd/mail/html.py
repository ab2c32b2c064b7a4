"""HTML to its visible text, its tags and its links. No tree is built, and every pattern is linear."""

import re
from dataclasses import dataclass
from itertools import repeat

from spamd.mail import styles
from spamd.mail.bounds import both_ends
from spamd.mail.links import shows_other_target
from spamd.mail.text import BREAK, markup_text

MAX_TAGS = 3000
MAX_STYLED_BYTES = 48_000  # of distinct tags whose attributes are read

_UNSHOWN = re.compile(
    rb"<(?:!--(?:-?>|[^>]*+(?:(?<!--)>[^>]*+)*+>?)"
    rb"|(?i:(style|script|title|template)(?=[\s>/])([^<]*+(?:<(?!/\1)[^<]*+)*+)(?:<[^>]*+>?)?))"
)
_TAG = re.compile(rb"(<(/?[a-zA-Z][a-zA-Z0-9:]*+|[!?/])[^>]*+>?)")
_TAG_WITH_QUOTES = re.compile(
    rb"(<(/?[a-zA-Z][a-zA-Z0-9:]*+|[!?/])(?:[^>=]*+=\s*+(?:\"[^\"]{0,9999}+\"(?=[\s/>])|'[^']{0,9999}+'(?=[\s/>]))?+)*+[^>]*+>?)"
)
_TARGET = re.compile(
    rb"=(?i:(?<=href=)|(?<=src=)|(?<=action=))\s*+[\"']?\s*+((?i:https?:|//|www\.|ftp:)[^\s\"'>]++)"
)
_BLOCKS = b"p div br tr li ul ol dl dt dd table h1 h2 h3 h4 h5 h6 hr blockquote pre center form section body"
_SEPARATORS = {
    slash + name: separator
    for names, separator in ((_BLOCKS, BREAK), (b"td th option img", b" "))
    for name in names.split()
    for slash in (b"", b"/")
}
_EMPTY = frozenset(b"br img hr meta link input area base col wbr embed source ! ? /".split())
_CLOSED_BY_NEXT = frozenset(b"p li td th tr option dt dd a".split())


@dataclass(frozen=True, slots=True)
class Page:
    text: bytes
    markup: bytes  # each distinct tag once
    links: list[bytes]
    has_image: bool


def read_html(source: bytes, limit: int, signs: set[str], share: int = 1) -> Page:
    """`source` is UTF-8. With `share` pages to read, each gets that fraction of the budgets."""
    names, tags, texts, sheet = tokens(source, MAX_TAGS // share, signs)
    markup = b"".join(dict.fromkeys(tags))
    if styles.may_hide(both_ends(markup + sheet, 2 * MAX_STYLED_BYTES).lower()):
        rules = styles.read_rules(both_ends(sheet, 24_000 // share, seam=b"}").lower())
        _note_hidden(_blank_hidden(names, tags, texts, rules, MAX_STYLED_BYTES // share), texts, signs)
    if b"a" in names and _has_misleading_link(names, tags, texts):
        signs.add("link-text-differs")
    pieces = [b""] * (2 * len(texts) - 1)
    pieces[::2], pieces[1::2] = texts, map(_SEPARATORS.get, names, repeat(b""))
    text = markup_text(b"".join(pieces), limit, signs)
    return Page(text, markup, _TARGET.findall(markup), b"img" in names)


def tokens(
    source: bytes, max_tags: int, signs: set[str]
) -> tuple[list[bytes], list[bytes], list[bytes], bytes]:
    """Element names in lower case, their tags, the texts around them (one more), and the style sheets."""
    pieces = _UNSHOWN.split(source.replace(b"\r", b""))
    sheet = b""
    if len(pieces) > 1:
        kinds = zip(pieces[1:300:3], pieces[2:300:3], strict=False)
        sheet = b"".join(b"<" + body for kind, body in kinds if kind and kind.lower() == b"style")
    source = b"".join(pieces[::3])
    pieces = _split(_TAG, source, max_tags, signs)
    markup = b"".join(pieces[1::3])
    if markup.count(b'"') != 2 * markup.count(b'="'):  # a ">" between quotes may have ended a tag early
        pieces = _split(_TAG_WITH_QUOTES, both_ends(source, 40 * max_tags, seam=b"<"), max_tags, signs)
    names = b" ".join(pieces[2::3]).lower().split()
    return names, pieces[1::3], pieces[::3], sheet


def _split(tag: re.Pattern[bytes], source: bytes, max_tags: int, signs: set[str]) -> list[bytes]:
    head_tags, tail_tags = max_tags - max_tags // 4, max_tags // 4
    pieces = tag.split(source, head_tags)
    if len(pieces) > 3 * head_tags:
        tail = tag.split(both_ends(pieces.pop(), 40 * max_tags, seam=b"<"))
        if len(tail) > 3 * tail_tags + 1:
            signs.add("many-tags")
        pieces += tail[-3 * tail_tags - 1 :]
    return pieces


def _blank_hidden(
    names: list[bytes],
    tags: list[bytes],
    texts: list[bytes],
    rules: dict[bytes, styles.Declarations],
    budget: int,
) -> int:
    """Empties the texts that no reader sees, and returns how many bytes they had."""
    looks: dict[bytes, styles.Look] = {}
    open_names: list[bytes] = []
    outer: list[tuple[styles.Look, bool]] = []
    look, hidden, removed = styles.PAGE, False, 0
    for index, name in enumerate(names):
        if name in _EMPTY:
            pass
        elif name[0] == 47:  # "/"
            name = name[1:]
            if name in open_names[-30:]:
                look, hidden = outer.pop()
                while open_names.pop() != name:
                    look, hidden = outer.pop()
        else:
            if name in _CLOSED_BY_NEXT and open_names and open_names[-1] == name:
                look, hidden = outer[-1]
            else:
                open_names.append(name)
                outer.append((look, hidden))
            tag = tags[index]
            own = looks.get(tag)
            if own is None:
                if budget < 0:  # without the styles that follow, what they show again would be lost
                    look, hidden, own = styles.PAGE._replace(gone=look.gone), look.gone, styles.PLAIN
                else:
                    budget -= min(len(tag), 1500) + 30
                    own = looks[tag] = styles.look_of(name, both_ends(tag, 1500).lower(), rules)
            if own is not styles.PLAIN:
                look, hidden = styles.inherit(look, own)
        if hidden and (text := texts[index + 1]) and not text.isspace():
            removed += len(text.replace(b"&nbsp;", b"").replace(b"&zwnj;", b"").strip())
            texts[index + 1] = b""
    return removed


def _note_hidden(removed: int, texts: list[bytes], signs: set[str]) -> None:
    if removed > 3:
        signs.add("hidden-text")
    # Newsletters hide a line or two as their preview.
    if removed > 400 and removed * 2 > len(b"".join(texts).translate(None, b" \n\t")):
        signs.add("much-hidden-text")


def _has_misleading_link(names: list[bytes], tags: list[bytes], texts: list[bytes]) -> bool:
    at = -1
    for _ in range(min(names.count(b"a"), 40)):
        at = names.index(b"a", at + 1)
        inside = names[at + 1 : at + 8]
        shown = b"".join(texts[at + 1 : at + 2 + (inside.index(b"/a") if b"/a" in inside else 0)])
        if (
            b"." in shown
            and (target := _TARGET.search(tags[at], 0, 2000))
            and shows_other_target(shown, target[1])
        ):
            return True
    return False
