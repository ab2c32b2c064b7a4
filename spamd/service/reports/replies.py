"""Someone who answers a message wanted it: a reply is a weak ham lesson."""

import functools
from collections.abc import Sequence

from spamd.lesson import HAM, Source
from spamd.likeness.sketch import MESSAGE_ID, message_id_anchor
from spamd.mail.excerpt import Excerpt
from spamd.service.contacts.noting import pairs_of
from spamd.service.reports.mailbox import Mailbox, Mailboxes
from spamd.service.scan.journal import Sent
from spamd.service.scan.reading import make_lesson
from spamd.service.users.names import addresses_in, normal
from spamd.store.records import Mail
from spamd.store.store import Store

_CANDIDATES = 8


def note_sent(store: Store, mailboxes: Mailboxes, batch: Sequence[Sent]) -> None:
    """Stores who was active and whom they wrote to, and the lessons that their replies give.

    A reply to mail for a shared address is that address's too, so that the answer finds it known.
    """
    wrote: dict[tuple[str, int], float] = {}
    lessons, mailbox_of = [], functools.cache(mailboxes.of)
    for sent in batch:
        writers = {sent.user}
        if sent.answers and (answered := _answered(sent, sent.answers, mailbox_of(sent.user))):
            mail, excerpt = answered
            if reached := mailbox_of(sent.user).recipient_of(mail):
                writers |= {reached.user, reached.shared or sent.user}
            if mail.label == HAM:
                lessons.append(make_lesson(excerpt, HAM, Source.REPLY, sent.time, sent.user, mail))
        others = tuple(address for address in sent.recipients if address not in writers)
        wrote |= {(writer, pair): sent.time for writer in writers for pair in pairs_of(writer, others)}
    store.people.note({sent.user: sent.time for sent in batch}, wrote)
    if lessons:
        store.lessons.append(lessons)


def _answered(sent: Sent, message_id: str, mailbox: Mailbox) -> tuple[Mail, Excerpt] | None:
    ids, anchors = mailbox.sketches()
    candidates = ids[anchors[:, MESSAGE_ID] == message_id_anchor(message_id)][:_CANDIDATES]
    if not len(candidates):
        return None
    # The first with that Message-ID is the one that did not copy it.
    for key, excerpt in sorted(mailbox.excerpts([x.decode() for x in candidates]).items()):
        if excerpt.message_id == message_id and _goes_to_sender(sent, excerpt):
            return mailbox.seen[key], excerpt
    return None


def _goes_to_sender(sent: Sent, excerpt: Excerpt) -> bool:
    senders = (excerpt.sender, *addresses_in(excerpt, "reply-to"))
    return not set(map(normal, senders)).isdisjoint(sent.recipients)
