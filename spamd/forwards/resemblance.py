"""The one measure of how well a remembered message fits an inline forward.

It is the overlap of their texts, from 0 to 1, plus a little for each clue that agrees and minus some for
each that disagrees. A sender can copy every clue, so together they never reach ENOUGH without the text.
"""

import re

from spamd.forwards.quotes import Quote
from spamd.forwards.report import InlineForward
from spamd.likeness.letters import squeeze
from spamd.likeness.overlap import share_in, squeeze_prose, windows_of
from spamd.likeness.sketch import WINDOW
from spamd.mail.domains import address_domain
from spamd.mail.excerpt import Excerpt

ENOUGH = 0.95

_OPENING_BYTES = 600
_TELLING_BYTES = 100  # many messages share a shorter text
_PASSAGE_BYTES = range(14, 400)
_UNCUT_LENGTH = 1500  # characters. A longer text may have lost its middle
_WRITTEN_HOST = re.compile(r"(?:\w*+:?//)?([^/?#&]*+)")
_SENT_AT = re.compile(rb"\n(?i:date):[^\n:]*+(:\d\d)(:\d\d)?")


def best_fit(forward: InlineForward, candidates: dict[str, Excerpt], needs_sender: bool) -> str | None:
    """The id of the one that best fits the outermost quotation that any of them fits."""
    for quote in forward.quotes or (Quote("", ""),):
        measure = _Resemblance(forward, quote)
        fits = {
            id: measure.of(id, known)
            for id, known in candidates.items()
            if not needs_sender or measure.sender(known) > 0
        }
        if fits and max(fits.values()) >= ENOUGH:
            return max(fits, key=fits.__getitem__)
    return None


class _Resemblance:
    def __init__(self, forward: InlineForward, quote: Quote) -> None:
        self._forward, self._quote = forward, quote
        self._windows = windows_of(forward.letters)
        self._heading = quote.heading.lower()
        self._quoted_forms = squeeze_prose(quote.text), squeeze(quote.text)
        # Rewrapping may have broken a host over two lines.
        self._linked = "".join(forward.text.replace(">", "").split()) + forward.page

    def of(self, id: str, known: Excerpt) -> float:
        is_named = id in self._forward.spam_ids or known.message_id in self._forward.parent_ids
        clues = 0.15 * is_named + self.sender(known) + self._subject(known) + self._time(known)
        return self._overlap(known) + clues + self._links(known) + self._files(known) + self._insertion(known)

    def _overlap(self, known: Excerpt) -> float:
        """The message must be in the forward, and the quotation must begin with it, unlike a reply to it."""
        text = squeeze(known.body_text)
        held = share_in(text, self._windows if len(text) >= WINDOW else self._forward.letters)
        opening = filled = held
        if text and (size := len(self._quoted_forms[0])):
            if size > _OPENING_BYTES // 3:  # a client or the reporter may have cut off the end
                held = max(held, 0.6 * share_in(text[:size], self._windows))
            opening = max(share_in(x[: min(len(text), _OPENING_BYTES)], text) for x in self._quoted_forms)
            filled = min(filled * len(text) / size, 1)
        # How much of the quotation it fills counts least, since the rest may be the reporter's signature.
        overlap = 0.58 * held + 0.35 * opening + 0.07 * filled
        if known.markup:  # each client shows a page differently
            overlap **= 0.5
        return overlap * min(0.8 + 0.2 * len(text) / _TELLING_BYTES, 1)

    def sender(self, known: Excerpt) -> float:
        if known.sender and known.sender == self._quote.sender:
            return 0.1
        if self._quote.sender:
            return -0.35  # the same text from another sender is a clone or an answer
        name = known.sender_name.lower()
        lines = self._heading.split("\n") if len(name) > 2 else []
        # The reporter's own address is in any signature, and in the quoted To.
        is_written = known.sender not in ("", self._forward.sender) and known.sender in self._forward.text
        if is_written or any(name in line and "@" not in line for line in lines):
            return 0.08
        # A colleague's mail shares the site's disclaimer with the report.
        return -0.1 if address_domain(known.sender) == address_domain(self._forward.sender) else 0

    def _subject(self, known: Excerpt) -> float:
        subject, own = squeeze(known.subject), self._forward.subject
        if subject and own.endswith(subject):
            return 0.1 + 0.02 * len(subject) / len(own)  # a reply's Subject ends with that of its parent
        if subject and subject in squeeze(self._heading):
            return 0.1
        # Only an ASCII Subject can disagree, because clients garble the others.
        return -0.15 if self._quote.subject and (self._quote.subject + known.subject).isascii() else 0

    def _time(self, known: Excerpt) -> float:
        """Minutes and seconds, which tell the copies in a campaign apart. The hour depends on the zone."""
        sent = _SENT_AT.search(b"\n" + known.headers)
        if sent is None or sent[1].decode() not in self._heading:
            return 0
        return 0.04 if b"".join(sent.groups(b"")).decode() in self._heading else 0.03

    def _insertion(self, known: Excerpt) -> float:
        """A passage put into the middle marks a clone. One at either end may be the reporter's."""
        if known.files or len(known.text) > _UNCUT_LENGTH or (known.markup and not self._forward.page):
            return 0  # a client that turns a page into plain text inserts words too
        text, quoted = squeeze_prose(known.text), self._quoted_forms[0]
        shared = next((at for at, (x, y) in enumerate(zip(text, quoted, strict=False)) if x != y), 0)
        if not WINDOW <= shared <= len(text) - WINDOW:
            return 0
        size = quoted.find(text[shared : shared + 2 * WINDOW], shared) - shared
        is_link = b"http" in quoted[max(shared - 8, 0) : shared + size]  # a gateway may have rewritten it
        return -0.35 if size in _PASSAGE_BYTES and not is_link else 0

    def _files(self, known: Excerpt) -> float:
        """A forward takes the files along, and they may be all that tells two messages apart."""
        if not (known.digests and self._forward.digests):
            return 0
        return 0.1 if self._forward.digests.intersection(known.digests) else -0.1

    def _links(self, known: Excerpt) -> float:
        """By the share of its hosts that the forward does not name. Link rewriters keep them readable."""
        hosts = {host[1].lower() for link in known.body_links if (host := _WRITTEN_HOST.match(link))}
        missing = sum(host not in self._linked for host in hosts) / len(hosts) if hosts else 0
        has_links = 'href="http' in self._forward.page or "://" in self._quote.text
        # With links to other hosts only, one is a clone of the other.
        return -1 if missing == 1 and has_links else -0.05 * missing
