"""Which remembered messages a report is about.

It works inwards, and stops at the outermost message that is remembered or is no forward.
"""

from dataclasses import dataclass

from spamd.failures import ReportRefused
from spamd.forwards.candidates import Searchable, candidates_for_forward, candidates_for_message
from spamd.forwards.report import MAX_ATTACHED, Report
from spamd.forwards.resemblance import best_fit
from spamd.likeness.identity import identity
from spamd.likeness.rewritten import is_rewritten
from spamd.mail.domains import address_domain
from spamd.mail.excerpt import Excerpt


@dataclass(frozen=True, slots=True)
class Original:
    excerpt: Excerpt
    id: str | None  # None if it is not remembered


def find_originals(report: Report, mailbox: Searchable) -> list[Original]:
    """Each once; empty if the report holds nothing usable. Raises ReportRefused if it holds too much."""
    if report.is_redirect or report.spam_id:  # a Sieve rule passes mail on without Resent fields
        itself = find_original(report.excerpt, report.spam_id, mailbox)
        if itself.id or report.is_redirect:
            return _if_usable(itself)
    if report.is_overfull:
        raise ReportRefused(f"Too many attachments: send up to {MAX_ATTACHED} messages in one report")
    originals = _inside(report, mailbox, address_domain(report.excerpt.sender))
    return list({original.id or identity(original.excerpt): original for original in originals}.values())


def find_original(excerpt: Excerpt, spam_id: str | None, mailbox: Searchable) -> Original:
    """For a message that is handed over whole."""
    for id, known in mailbox.excerpts([spam_id] if spam_id else []).items():
        if is_rewritten(excerpt, known, has_its_id=True):
            return Original(known, id)
    candidates = [Original(known, id) for id, known in candidates_for_message(excerpt, mailbox).items()]
    own = identity(excerpt)
    identical = next((each for each in candidates if identity(each.excerpt) == own), None)
    rewritten = (each for each in candidates[:3] if is_rewritten(excerpt, each.excerpt, has_its_id=False))
    return identical or next(rewritten, Original(excerpt, None))


def _inside(forward: Report, mailbox: Searchable, site: str) -> list[Original]:
    if quoted := _quoted_original(forward, mailbox):
        return [quoted]
    if not forward.attached or _quotes_their_carrier(forward, site):
        return [Original(forward.quoted, None)] if forward.quoted else []
    originals = []
    for message in forward.attached:
        itself = find_original(message.excerpt, message.spam_id, mailbox)
        is_opened = itself.id is None and _is_wrapper(message, mailbox, site)
        originals += (_inside(message, mailbox, site) if is_opened else []) or _if_usable(itself)
    return originals


def _quoted_original(forward: Report, mailbox: Searchable) -> Original | None:
    if forward.inline is None or (forward.attached and not forward.quote):
        return None
    candidates = candidates_for_forward(forward.inline, mailbox)
    if forward.attached:  # then only the message that they came with can be what is forwarded
        candidates = {id: known for id, known in candidates.items() if _carries_message(known)}
    id = best_fit(forward.inline, candidates, needs_sender=bool(forward.attached))
    return Original(candidates[id], id) if id else None


def _is_wrapper(message: Report, mailbox: Searchable, site: str) -> bool:
    """A spam can look like a forward too, but it came in through us, and a colleague's mail did not."""
    inner_ids = [each.spam_id for each in message.attached[:3] if each.spam_id]
    if inner_ids and mailbox.excerpts(inner_ids):
        return True  # only our own delivery gives a message that id
    is_colleague = bool(site) and address_domain(message.excerpt.sender) == site
    holds_message = bool(message.attached or (message.quote and message.quote.heading))
    return not message.spam_id and (message.is_marked or (is_colleague and holds_message))


def _quotes_their_carrier(forward: Report, site: str) -> bool:
    """An inline forward takes along what a stranger attached, and that is not what is reported."""
    sender = forward.quote.sender if forward.quote else ""
    is_stranger = bool(sender) and address_domain(sender) != site
    return is_stranger and not any(each.excerpt.sender == sender or each.spam_id for each in forward.attached)


def _carries_message(excerpt: Excerpt) -> bool:
    return any(
        part.startswith(("message/", "application/ms-tnef", "application/vnd.ms-")) for part in excerpt.parts
    ) or any(name.lower().endswith((".eml", ".msg", ".dat")) for name in excerpt.attachments)


def _if_usable(original: Original) -> list[Original]:
    known = original.excerpt
    has_content = known.text or known.links or known.attachments or (known.sender and known.subject)
    return [original] if original.id or has_content else []
