"""Someone who answers a message wanted it: a reply is a weak ham lesson."""

import itertools
from collections.abc import Sequence

from spamd.lesson import HAM, Source
from spamd.likeness.sketch import MESSAGE_ID, message_id_anchor
from spamd.mail.excerpt import Excerpt
from spamd.service.reports.mailbox import Mailbox
from spamd.service.scan.journal import Sent
from spamd.service.scan.mirror import pair
from spamd.service.scan.reading import make_lesson
from spamd.service.users.names import addresses_in, normal
from spamd.store.records import Lesson
from spamd.store.remembered import RememberedMail
from spamd.store.store import Store

_CANDIDATES = 8
_MAX_CORRESPONDENTS = 20  # of one message: a circular says little about each recipient


def note_sent(store: Store, batch: Sequence[Sent]) -> None:
    """Stores who was active and whom they wrote to, and the lessons that their replies give."""
    wrote = {
        (sent.user, pair(sent.user, address)): sent.time
        for sent in batch
        for address in sent.recipients[:_MAX_CORRESPONDENTS]
        if address != sent.user  # spam is often forged to come from its own recipient
    }
    store.people.note({sent.user: sent.time for sent in batch}, wrote)
    if lessons := _lessons_from_replies(batch, store.mail):
        store.lessons.append(lessons)


def _lessons_from_replies(batch: Sequence[Sent], remembered: RememberedMail) -> list[Lesson]:
    lessons = []
    for user, own in itertools.groupby(sorted(batch, key=lambda sent: sent.user), lambda sent: sent.user):
        mailbox = Mailbox(remembered, user)
        lessons += [x for sent in own if (x := _lesson_from(sent, mailbox))]
    return lessons


def _lesson_from(sent: Sent, mailbox: Mailbox) -> Lesson | None:
    if not sent.answers:
        return None
    ids, anchors = mailbox.sketches()
    candidates = ids[anchors[:, MESSAGE_ID] == message_id_anchor(sent.answers)][:_CANDIDATES]
    if not len(candidates):
        return None
    # The first with that Message-ID is the one that did not copy it.
    for key, excerpt in sorted(mailbox.excerpts([x.decode() for x in candidates]).items()):
        if excerpt.message_id == sent.answers and _goes_to_sender(sent, excerpt):
            mail = mailbox.seen[key]
            return (
                make_lesson(excerpt, HAM, Source.REPLY, sent.time, sent.user, mail)
                if mail.label == HAM
                else None
            )
    return None


def _goes_to_sender(sent: Sent, excerpt: Excerpt) -> bool:
    senders = (excerpt.sender, *addresses_in(excerpt, "reply-to"))
    return not set(map(normal, senders)).isdisjoint(sent.recipients)
