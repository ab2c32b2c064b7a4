"""How well the text of an inline forward fits one remembered message."""

import re
from dataclasses import dataclass
from functools import cached_property
from zlib import crc32

from spamd.forwards.forward import Forward
from spamd.forwards.quotes import ADDRESS, ENOUGH_TEXT, Quote, find_quote
from spamd.likeness.letters import squeeze
from spamd.likeness.sketch import WINDOW, message_id_anchor
from spamd.mail.domains import address_domain, link_host
from spamd.mail.excerpt import Excerpt

# What clients put in the place of links and pictures when they turn HTML into plain text, and the tags
# of a page that was sent as plain text.
_INSERTED = re.compile(r"<[^<>]{0,2000}+>|\[(?:image:|cid:|https?:)[^\[\]]{0,500}+\]")
_WRITTEN_HOST = re.compile(r"(?:\w*+:?//)?([^/?#&]*+)")
_MINUTE = re.compile(rb"\n(?i:date):[^\n:]*+(:\d\d)(:\d\d)?")
_MAX_SQUEEZED_BYTES = 24_000
_OPENING_PIECES = 20
_MAX_COMMENT_BYTES = 150


def pieces_of(text: bytes) -> list[bytes]:
    """A squeezed text in pieces that overlap only at its end."""
    return [text[start : start + WINDOW] for start in range(0, len(text) - WINDOW, WINDOW)] + [text[-WINDOW:]]


class Windows:
    """Every stretch of WINDOW bytes in a squeezed text."""

    def __init__(self, text: bytes) -> None:
        self.text = text
        self.all = {text[start : start + WINDOW] for start in range(len(text) - WINDOW + 1)}

    def share_of(self, text: bytes) -> float:
        """How much of another squeezed text is in this one."""
        if len(text) < WINDOW:
            return float(text in self.text)
        pieces = pieces_of(text)
        return sum(map(self.all.__contains__, pieces)) / len(pieces)


@dataclass(frozen=True, slots=True)
class Fit:
    points: float
    by_sender: bool


class ForwardedText:
    """All that an inline forward says about the message that it quotes."""

    def __init__(self, forward: Forward, quote: Quote | None, enclosed: str = "") -> None:
        """`enclosed` is the text of its attached messages, which the original's excerpt has too."""
        self._forward, self._quote = forward, quote
        self._text = "\n".join(forward.texts).lower()
        forms = [squeeze(_INSERTED.sub("", text)) for text in forward.texts[:1]]
        forms += [squeeze(text) for text in forward.texts] + [
            squeeze(_INSERTED.sub("", text)) for text in forward.texts[1:]
        ]
        forms = list(dict.fromkeys(forms))
        room = _MAX_SQUEEZED_BYTES // 3
        own = b" ".join([*forms[:1], *(form[:room] for form in forms[1:3])])
        self._windows = Windows(own + b" " + squeeze(enclosed)[:room])
        self._subject = squeeze(forward.subject)
        self._heading = quote.heading.lower() if quote else ""
        self._opening = pieces_of(squeeze(_INSERTED.sub("", quote.text[:2000]))[:360]) if quote else []
        self.spam_ids = forward.quoted_spam_ids

    def text_anchors(self) -> list[int]:
        return list(map(crc32, self._windows.all))

    def subject_anchors(self) -> list[int]:
        """Whatever prefixes a client added, the original's Subject is one of the endings."""
        return [crc32(self._subject[start:]) for start in range(len(self._subject))]

    def sender_anchors(self) -> list[int]:
        addresses = ADDRESS.findall(
            self._quote.heading if self._quote and self._heading else self._text[:4000]
        )
        return [crc32(address.lower().encode()) for address in addresses[:20]]

    def whole_anchors(self) -> list[int]:
        """Among daily notes that differ in a word, this finds the one that is quoted."""
        return [crc32(squeeze(self._quote.text))] if self._quote else []

    def id_anchors(self) -> list[int]:
        return list(map(message_id_anchor, self._forward.parent_ids))

    def fit(self, id: str, known: Excerpt) -> Fit | None:
        """None unless the content confirms it. Ids only add to that, because a spammer can copy them."""
        text, subject = squeeze(known.text), squeeze(known.subject)
        by_id = id in self._forward.quoted_spam_ids or known.message_id in self._forward.parent_ids
        by_subject = bool(subject) and (self._subject.endswith(subject) or subject in squeeze(self._heading))
        sender_points = self._sender_points(known)
        share = self._windows.share_of(text)
        opening = self._windows.share_of(text[: _OPENING_PIECES * WINDOW])
        clues = by_id, by_subject, sender_points > 0
        if not self._is_confirmed(known, len(text), share, opening, clues):
            return None
        missing_links = self._missing_links(known)
        if missing_links == 1 and self._has_links():
            return None  # one is a clone of the other, and leads elsewhere
        points = 12 * (share if text else 0.7) + min(len(text) * share / 1000, 1.5)
        # The outermost message is the one with which the quotation begins.
        points += 2.5 * sum(piece in text for piece in self._opening) / max(len(self._opening), 1)
        points += (
            3 * by_id
            + 1.5 * by_subject
            + sender_points
            + self._detail_points(known, subject)
            - 2 * missing_links
        )
        return Fit(points, sender_points > 0)

    def _is_confirmed(
        self, known: Excerpt, size: int, share: float, opening: float, clues: tuple[bool, bool, bool]
    ) -> bool:
        by_id, by_subject, by_sender = clues
        site = address_domain(self._forward.sender[1])
        quoted = self._quote.sender if self._quote else ""
        if self._quote and quoted and not by_id and not self._is_outermost(known, self._quote, site):
            return False
        if size < ENOUGH_TEXT:
            return share > 0.6 and sum(clues) >= 2
        if sum(clues) >= 2:
            return share >= (0.6 if by_id or known.markup else 0.8) or (
                opening >= 0.8 and self._is_quoted_from(known, 200)
            )
        # Under another Subject it is another message, perhaps with the same signature or template.
        # Only an ASCII Subject tells, because clients garble the others.
        quoted_subject = self._quote.subject if self._quote else ""
        can_tell = quoted_subject and (quoted_subject + known.subject).isascii()
        if can_tell and not (by_id or by_subject or self._is_quoted_from(known, ENOUGH_TEXT)):
            return False
        if by_id or by_sender:
            return share >= 0.8 and opening >= 0.6
        # The same text from another sender is a clone, and a colleague's mail shares the disclaimer.
        if quoted or opening < 0.8:
            return False
        return (
            share >= 0.8
            if by_subject
            else share >= 0.95 and size >= 100 and address_domain(known.sender) != site
        )

    def _is_quoted_from(self, known: Excerpt, least: int) -> bool:
        """Whether the quotation has next to nothing but this message. It may leave out the end."""
        quoted = squeeze(self._quote.text[:3000]) if self._quote else b""
        return len(quoted) > least and Windows(squeeze(known.text)).share_of(quoted) >= 0.9

    def _is_outermost(self, known: Excerpt, quote: Quote, site: str) -> bool:
        """False if what is forwarded merely quotes this message, as a reply or a spam may."""
        quoted = quote.sender
        if quoted == known.sender:
            opening, text = squeeze(quote.text[:300]), squeeze(known.text[:1000])
            if known.markup or min(len(opening), len(text)) < ENOUGH_TEXT:
                return True  # the text of a page begins differently in each client
            return Windows(text).share_of(opening) > 0.5
        if address_domain(quoted) == site:
            return True  # a colleague passed it on
        inner = find_quote(quote.text, self._forward.subject, ("", ""))
        if inner is None or inner.sender != known.sender or not inner.subject:
            return False
        # With more than a comment above it, what a stranger quotes is not the message itself.
        return len(squeeze(quote.text.partition(inner.heading)[0])) <= _MAX_COMMENT_BYTES

    def _sender_points(self, known: Excerpt) -> float:
        """Most for the sender of the outermost quoted message."""
        if not known.sender:
            return 0
        quoted = self._quote.sender if self._quote else ""
        if known.sender == quoted:
            return 3
        # The reporter's own address is in any signature, and in the quoted To.
        if known.sender != self._forward.sender[1] and known.sender in self._text:
            return 1.5
        name = known.sender_name.lower()
        return 1.5 if len(name) > 2 and name in self._heading and "@" not in self._line_with(name) else 0

    def _line_with(self, name: str) -> str:
        return next((line for line in self._heading.split("\n") if name in line), "")

    def _missing_links(self, known: Excerpt) -> float:
        """The share of its hosts that the forward does not name. Link rewriters keep them readable."""
        hosts = {host[1].lower() for link in known.links if (host := _WRITTEN_HOST.match(link))}
        return sum(host not in self._linked for host in hosts) / len(hosts) if hosts else 0

    @cached_property
    def _linked(self) -> str:
        """Where hosts are looked for. Rewrapping may have broken one over two lines."""
        return "".join(self._text.replace(">", "").split()) + self._forward.links.decode("utf-8", "ignore")

    def _has_links(self) -> bool:
        return b'href="http' in self._forward.links or bool(self._quote and "://" in self._quote.text)

    def _detail_points(self, known: Excerpt, subject: bytes) -> float:
        """These tell the messages of one campaign apart."""
        points = 0.0
        if time := _MINUTE.search(b"\n" + known.headers):
            points += 0.5 * (time[1].decode() in self._heading) + 0.25 * (
                b"".join(time.groups(b"")).decode() in self._heading
            )
        return points + (
            len(subject) / len(self._subject) if subject and self._subject.endswith(subject) else 0
        )


def is_same_message(attached: Excerpt, known: Excerpt, by_spam_id: bool) -> bool:
    """For a message that a mailbox, Outlook or a later filter has rewritten."""
    if attached.sender != known.sender:
        return False
    if not by_spam_id and not set(map(link_host, attached.links)) <= set(map(link_host, known.links)):
        return False
    text, known_text = squeeze(_INSERTED.sub("", attached.text)), squeeze(_INSERTED.sub("", known.text))
    same_subject = squeeze(attached.subject).endswith(squeeze(known.subject))
    if min(len(text), len(known_text)) < ENOUGH_TEXT:
        return same_subject and (by_spam_id or text == known_text)
    share = Windows(text).share_of(known_text)
    if by_spam_id:
        return share >= 0.5
    return same_subject and share >= 0.7 and len(text) < 1.5 * len(known_text) + 400
