"""HTML to its visible text, its tags and its links. No tree is built, and every pattern is linear."""

import re
from itertools import islice, repeat

import msgspec

from spamd.mail.html.visibility import blank_hidden
from spamd.mail.text.bounds import both_ends, first_and_last
from spamd.mail.text.links import MAX_LINK_BYTES, MAX_LINKS, shows_other_target
from spamd.mail.text.visible import BREAK, markup_text

MAX_TAGS = 3000
# Of a long page, this much of its two ends is tried first. If that shows enough, it stands for the whole.
TRIED_BYTES = (12_000, 40_000)
ENOUGH_SHOWN = 500
_MAX_COMPARED_LINKS = 16

_UNSHOWN = re.compile(
    rb"<(?=[!sStT][-tTcCiIeE])(?:!--(?:-?>|[^>]*+(?>(?:(?<!--)>++[^>]*+)*)>?)"
    rb"|(?i:(style|script|title|template)(?=[\s>/])"
    rb"([^<]*+(?>(?:(?:<+(?=<)|<(?!/\1))[^<]*+)*))(?:<[^>]*+>?)?))"
)
_TAG = re.compile(rb"(<([a-zA-Z/][a-zA-Z0-9:]*+|[!?])[^>]*+>?)")
_TAG_WITH_QUOTES = re.compile(
    rb"(<([a-zA-Z/][a-zA-Z0-9:]*+|[!?])"
    rb"(?>(?:[^>=]*+=\s*+(?>(?:\"[^\"]*+\"(?=[\s/>])|'[^']*+'(?=[\s/>]))?))*)[^>]*+>?)"
)
_OPEN_QUOTE = re.compile(rb"=(?:\"[^\"\0]*+|'[^'\0]*+)\0")
# In tags between NULs: the first absolute address in a tag that links or loads.
_TARGET = re.compile(
    rb"\0<(?=[aAiIfFbB])(?i:(?:a|img|area|form|iframe|base)\b"
    rb"(?:[^=\0]*+=){1,100}?(?:(?<=href=)|(?<=src=)|(?<=action=))"
    rb"\s*+[\"']?\s*+(?=https?:|//|www\.|ftp:))([!#-\xff]{1,%d}+)" % MAX_LINK_BYTES
)
_FILLER = re.compile(
    rb"(?>(?:(?:&(?:zwj|shy|#(?:160|173|847|8199|820[2-5]|65279|x(?i:a0|ad|0?34f|200[7a-d]|feff)));"
    rb"|\xcd\x8f|\xc2[\xa0\xad]|\xe2\x80[\x80-\x8f]|\xef\xbb\xbf)\s*+)+)"
)
_ALL_BUT_QUOTES = bytes(range(256)).translate(None, b"\"'\0")
_BLOCKS = b"p div br tr li ul ol dl dt dd table h1 h2 h3 h4 h5 h6 hr blockquote pre center form section body"
_SEPARATORS = {
    slash + name: separator
    for names, separator in ((_BLOCKS, BREAK), (b"td th option img", b" "))
    for name in names.split()
    for slash in (b"", b"/")
}


class Page(msgspec.Struct, gc=False):
    text: bytes
    markup: bytes  # each distinct tag once
    links: list[bytes]
    has_image: bool


def read_html(source: bytes, limit: int, signs: set[str], share: int = 1, whole: bool = False) -> Page:
    """`source` is UTF-8. With `share` pages to read, each gets that fraction of the budgets."""
    source, sheet = _without_unshown(source)
    source = source.replace(b"\r", b"").replace(b"\0", b"")
    for size in () if whole else TRIED_BYTES:
        if len(source) > size * 3 // 2:
            noticed: set[str] = set()
            page = _read(both_ends(source, size, seam=b"<"), sheet, limit, noticed, share)
            if len(page.text) >= ENOUGH_SHOWN and "much-hidden-text" not in noticed:
                signs |= noticed
                return page
            if len(page.text) < ENOUGH_SHOWN // 5:
                break
    return _read(source, sheet, limit, signs, share)


def _without_unshown(source: bytes) -> tuple[bytes, bytes]:
    """A page without its comments, scripts and style sheets; and those style sheets."""
    pieces = _UNSHOWN.split(source)
    if len(pieces) == 1:
        return source, b""
    elements = islice((at for at in range(1, len(pieces), 3) if pieces[at]), 20)
    sheets = [pieces[at + 1].partition(b">")[2] for at in elements if pieces[at].lower() == b"style"]
    return b"".join(pieces[::3]), b"".join(sheets).replace(b"\r", b"")


def _read(source: bytes, sheet: bytes, limit: int, signs: set[str], share: int) -> Page:
    max_tags = MAX_TAGS // share
    pieces = _split(_TAG, source, max_tags, signs)
    distinct, markup = _distinct(pieces[1::3])
    if _has_open_quote(markup):  # a ">" between quotes has ended a tag early
        pieces = _split(_TAG_WITH_QUOTES, both_ends(source, 20 * max_tags, seam=b"<"), max_tags, signs)
        distinct, markup = _distinct(pieces[1::3])
    texts, tags, names = pieces[::3], pieces[1::3], b" ".join(pieces[2::3]).lower().split()

    if hidden := blank_hidden(names, tags, texts, distinct, sheet, share):
        _note_hidden(hidden, texts, signs)
    if _shows_other_target(names, tags, texts):
        signs.add("link-text-differs")
    links = [target.rstrip(b"'>") for target in first_and_last(_TARGET.findall(markup), MAX_LINKS + 8)]
    pieces = [b""] * (2 * len(texts) - 1)
    pieces[::2], pieces[1::2] = texts, map(_SEPARATORS.get, names, repeat(b""))
    text = markup_text(b"".join(pieces), limit, signs)
    return Page(text, b"".join(distinct), links, b"img" in names)


def _split(tag: re.Pattern[bytes], source: bytes, max_tags: int, signs: set[str]) -> list[bytes]:
    """A text, and then for each tag: the tag, its name and the text after it."""
    head_tags, tail_tags = max_tags - max_tags // 4, max_tags // 4
    pieces = tag.split(source, head_tags)
    if len(pieces) > 3 * head_tags:
        tail = tag.split(both_ends(pieces.pop(), 16 * max_tags, seam=b"<"))
        if len(tail) > 3 * tail_tags + 1:
            signs.add("many-tags")
        pieces += tail[-3 * tail_tags - 1 :]
    return pieces


def _distinct(tags: list[bytes]) -> tuple[list[bytes], bytes]:
    """Each tag once: in a list, and between NULs."""
    distinct = [*dict.fromkeys(tags)]
    return distinct, b"\0".join((b"", *distinct, b""))


def _has_open_quote(markup: bytes) -> bool:
    quotes = markup.translate(None, _ALL_BUT_QUOTES)
    for closed in (b"''", b'""', b'"\'"'):
        quotes = quotes.replace(closed, b"")
    return bool(quotes.strip(b"\0")) and _OPEN_QUOTE.search(markup) is not None


def _note_hidden(hidden: list[bytes], texts: list[bytes], signs: set[str]) -> None:
    text = b"".join([each.replace(b"&nbsp;", b"").replace(b"&zwnj;", b"").strip() for each in hidden])
    if len(text) > 3:
        signs.add("hidden-text")
    # Newsletters hide a line or two as their preview, and fill it up with letters of no width.
    removed = len(_FILLER.sub(b"", text)) if len(text) > 400 else 0
    if removed > 400 and removed * 2 > len(b"".join(texts).translate(None, b" \n\t")):
        signs.add("much-hidden-text")


def _shows_other_target(names: list[bytes], tags: list[bytes], texts: list[bytes]) -> bool:
    anchors = [at for at, name in enumerate(names) if name == b"a"]
    for at in first_and_last(anchors, _MAX_COMPARED_LINKS):
        inside = names[at + 1 : at + 8]
        shown = b"".join(texts[at + 1 : at + 2 + (inside.index(b"/a") if b"/a" in inside else 0)])
        target = b"." in shown and _TARGET.match(b"\0" + tags[at])
        if target and shows_other_target(shown, target[1].rstrip(b"'>")):
            return True
    return False
