"""The parts of a message to what its reader is shown."""

import re

import msgspec

from spamd.mail.html.page import read_html
from spamd.mail.mime.parts import Part
from spamd.mail.text.bounds import both_ends, fair_share
from spamd.mail.text.charsets import label_in, to_utf8
from spamd.mail.text.links import links_in
from spamd.mail.text.visible import plain_text

MAX_SHOWN_PARTS = 4
MAX_SOURCE_BYTES = 192_000  # in all, after padding is taken out
MAX_DECODED_BYTES = 2 << 20

_TEXT_TYPES = (b"text/plain", b"text/html", b"text/enriched", b"text/richtext")
_STARTS_AS_HTML = re.compile(rb"\s*+<(?i:html|!doctype html|body|head)")
_UNSHOWN = ((b"<!--", b"-->"), (b"<style", b"</style>"))


class Body(msgspec.Struct, gc=False):
    texts: list[bytes] = msgspec.field(default_factory=list)  # UTF-8, one for each part that has any
    markup: bytes = b""
    links: list[bytes] = msgspec.field(default_factory=list)
    has_image: bool = False
    attached: dict[int, "Body"] | None = None  # those of attached messages, by the index of their part

    def text(self, limit: int) -> bytes:
        """Each part has a fair share, so that a long one in front hides no other."""
        if len(self.texts) == 1:
            return self.texts[0]
        share = fair_share([*map(len, self.texts)], limit - len(self.texts))
        return b"\n".join(both_ends(text, share, seam=b" ") for text in self.texts)


def read_body(raw: bytes, parts: list[Part], limit: int, signs: set[str], apart: bool = False) -> Body:
    """With `apart`, what attached messages show is kept apart. They share the budgets either way."""
    shown, passed_over = shown_parts(parts)
    own = Body()
    for part in shown:
        body = _body_of(part, own) if apart and part.within else own
        source = source_of(raw, part, len(shown), signs)
        if part.type == b"text/html" or _STARTS_AS_HTML.match(source):
            page = read_html(source, limit * 2 // max(len(shown), 2), signs, len(shown))
            text = page.text
            body.markup += page.markup
            body.links += page.links
            body.has_image |= page.has_image
        else:
            text = plain_text(source, limit, signs)
        if text:
            body.texts.append(text)
    if passed_over:
        body = _body_of(passed_over[0], own) if apart and passed_over[0].within else own
        _compare_alternative(raw, passed_over[0], body, limit, signs)
    return own


def _body_of(part: Part, outer: Body) -> Body:
    outer.attached = outer.attached or {}
    return outer.attached.setdefault(part.within, Body())


def shown_parts(parts: list[Part]) -> tuple[list[Part], list[Part]]:
    """The texts that a mail reader shows, and the plain ones that it passes over for their HTML."""
    if len(parts) == 1 and parts[0].type in _TEXT_TYPES:
        return parts, []
    texts = [part for part in parts if part.type in _TEXT_TYPES and part.end > part.start]
    if not texts:  # another kind of text, or a multipart whose boundary never comes, is shown as it is
        return [part for part in parts[-1:] if part.type.startswith((b"text/", b"multipart/"))], []
    inline = [part for part in texts if not part.is_attachment]
    if sum(part.end - part.start for part in inline) > 300:
        texts = inline
    with_html = {part.choice for part in texts if part.type == b"text/html"} - {0}
    shown = [part for part in texts if part.type == b"text/html" or part.choice not in with_html]
    passed_over = [part for part in texts if part.type != b"text/html" and part.choice in with_html]
    if len(shown) > MAX_SHOWN_PARTS:
        largest = sorted(shown[1:-1], key=lambda part: part.start - part.end)[: MAX_SHOWN_PARTS - 2]
        shown = [shown[0], *sorted(largest, key=lambda part: part.start), shown[-1]]
    return shown, passed_over


def source_of(raw: bytes, part: Part, share: int, signs: set[str]) -> bytes:
    """A text part as UTF-8, within its share of the budget."""
    content = part.content(raw, MAX_DECODED_BYTES // share)
    if len(content) > MAX_SOURCE_BYTES // share:
        signs.add("long-text")
        is_html = part.type == b"text/html"
        content = _without_blank_stretches(_without_unshown(content) if is_html else content)
        content = both_ends(content, MAX_SOURCE_BYTES // share, seam=b"<" if is_html else b"\n")
    return to_utf8(content, part.charset or (label_in(content) if part.type == b"text/html" else b""))


def _without_blank_stretches(content: bytes) -> bytes:
    blocks = (content[start : start + 2048] for start in range(0, len(content), 2048))
    return b"".join(block[:2] if block.isspace() else block for block in blocks)


def _without_unshown(content: bytes) -> bytes:
    """Drops long comments and style sheets, in linear time."""
    for opening, closing in _UNSHOWN:
        kept, position, end = [], 0, 0
        for _ in range(200):
            if (start := content.find(opening, end)) < 0 or (end := content.find(closing, start + 2)) < 0:
                break
            if end - start > 30_000:
                kept.append(content[position : start + len(opening)] + b" ")
                position = end
        content = b"".join([*kept, content[position:]])
    return content


def _compare_alternative(raw: bytes, plain: Part, body: Body, limit: int, signs: set[str]) -> None:
    """The plain text stands in for HTML that shows nothing at all; otherwise it may be a decoy."""
    if not body.texts and not body.has_image:
        body.texts.append(plain_text(source_of(raw, plain, MAX_SHOWN_PARTS, signs), limit, signs))
        body.links += links_in(body.texts[0])
        return
    opening = plain.head(raw, 1200).replace(b"\r", b"")[:600].split()
    words = [word for word in opening if len(word) > 4 and word.isalpha() and word.islower()][:12]
    shown = b" ".join(body.texts)
    if len(words) >= 6 and 3 * sum(word in shown for word in words) < len(words):
        signs.add("alternatives-differ")
