"""One delivery of a message, after a mailbox, Outlook or a later filter has changed its identity."""

from spamd.likeness.letters import squeeze
from spamd.likeness.overlap import ENOUGH_TEXT, share_in, squeeze_prose
from spamd.mail.domains import link_host
from spamd.mail.excerpt import Excerpt


def is_rewritten(copy: Excerpt, known: Excerpt, has_its_id: bool) -> bool:
    """With the X-Spam-Id of the known message, which a sender cannot guess, less has to agree."""
    if copy.sender != known.sender:
        return False
    if not has_its_id and not set(map(link_host, copy.body_links)) <= set(map(link_host, known.links)):
        return False
    if not has_its_id and copy.digests and known.digests and not {*copy.digests} & {*known.digests}:
        return False
    text, known_text = squeeze_prose(copy.body_text), squeeze_prose(known.body_text)
    same_subject = squeeze(copy.subject).endswith(squeeze(known.subject))
    if min(len(text), len(known_text)) < ENOUGH_TEXT:
        return same_subject and (has_its_id or text == known_text)
    share = share_in(known_text, text)
    if has_its_id:
        return share >= 0.5
    return same_subject and share >= 0.7 and len(text) < 1.5 * len(known_text) + 400
