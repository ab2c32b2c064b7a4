"""Facts about a message as a whole, in any language, and what each hints at before any lesson."""

import re

from spamd.mail.domains import address_domain, link_domain
from spamd.mail.excerpt import Excerpt
from spamd.mail.facts import OF_HISTORY, OF_SENT_MAIL
from spamd.mail.origin import is_logged_in

MAX_LINKS = 4
LURE = "lure-from-stranger"
LURES = frozenset({"disguised-program", "disguised-page", "login-page"})

# In log-odds for spam, set from general knowledge of mail.
HINTS = {
    "subject-in-capitals": 0.6,
    "subject-exclaims": 0.4,
    "subject-names-money": 0.4,
    "subject-of-reply-or-forward": -0.4,
    "quotes-text": -0.8,
    "has-signature": -0.4,
    "many-exclamations": 0.2,
    "html-only": 0.3,
    "digits-in-sender": 0.4,
    "no-text": 1.2,
    "made-up-reply": 0.8,
    "names-recipient": 0.5,
    "cheap-domain": 0.8,
    "id-without-domain": 0.4,
    "id-from-sender's-domain": -0.2,
    "relayed-by-sender's-domain": -0.2,
    "link-to-sender's-domain": -0.2,
    "link-to-ip-address": 0.8,
    "risky-attachment": 1.2,
    "lookalike-letters": 1.2,
    "styled-letters": 0.8,
    "zero-width": 0.4,
    "much-hidden-text": 0.8,
    "link-text-differs": 0.2,
    "name-differs": 0.8,
    "image-only": 0.6,
    "many-parts": 0.8,
    "many-headers": 0.8,
    LURE: 18.0,  # outweighs the most harmless covering note
    "disguised-program": 4.0,
    "disguised-page": 2.0,
    "password-form": 1.0,
    "login-page": 1.0,
    "packed-program": 2.0,
    "program": 1.0,
    "double-extension": 1.5,
    "misnamed-attachment": 1.5,
    "attached-script": 0.8,
    "script-only": 1.5,
    "macros": 1.5,
    "encrypted-archive": 1.5,
    "qr-code": 0.3,
    "unreadable-attachment": 0.5,
}
HEADER_HINTS = {
    "in-reply-to": -0.6,
    "references": -0.4,
    "user-agent": -0.4,
    "undisclosed": 0.6,
    "undisclosed-recipients": 0.6,
    "high": 0.4,
    "highest": 0.4,
}

_RISKY_EXTENSIONS = {"exe", "scr", "pif", "bat", "cmd", "js", "vbs", "jar", "lnk", "iso", "img", "hta"}
_REPLY = re.compile(r"(?:re|aw|sv|fwd?|wg|回复|答复|转发) ?[:：]", re.IGNORECASE)
_THREAD = re.compile(rb"\n(?:in-reply-to|references|thread-index):", re.IGNORECASE)
_RECIPIENT = re.compile(rb"\nT[oO]:[^@\n]*+@([\w.-]++)")
# Top-level domains that cost next to nothing, and so are bought for one campaign.
_CHEAP = frozenset(
    "bond buzz cf cfd click cyou ga gq icu ml monster quest rest sbs tk top work xyz".split()  # noqa: SIM905
)
_DIGITS = re.compile(r"[^@]*?(?:\d{3}|\d[a-z]+\d)")


def signs_of(excerpt: Excerpt) -> list[str]:
    domain = address_domain(excerpt.sender)
    signs = [*excerpt.signs, *excerpt.parts, *_of_wording(excerpt.subject, excerpt.text)]
    for name in excerpt.attachments:
        extension = name.rpartition(".")[2][:10].lower()
        signs.append(f"attachment .{extension}")
        if extension in _RISKY_EXTENSIONS:
            signs.append("risky-attachment")
    if excerpt.files and LURES.intersection(signs) and _is_from_stranger(excerpt):
        signs.append(LURE)
    if excerpt.markup:
        signs += ("html",) if "text/plain" in " ".join(excerpt.parts) else ("html", "html-only")
    if excerpt.headers:
        signs += _of_sender(excerpt, domain) + _of_addressing(excerpt, domain)
    if excerpt.links:
        signs += _of_links(excerpt.links[:MAX_LINKS], domain)
    return signs


def _is_from_stranger(excerpt: Excerpt) -> bool:
    return (OF_SENT_MAIL | OF_HISTORY).isdisjoint(excerpt.facts) and not is_logged_in(excerpt)


def _of_wording(subject: str, text: str) -> list[str]:
    facts = (
        subject.isupper() and len(subject) > 8 and subject.isascii() and "subject-in-capitals",
        ("!" in subject or "！" in subject) and "subject-exclaims",
        ("$" in subject or "%" in subject or "€" in subject) and "subject-names-money",
        _REPLY.match(subject) and "subject-of-reply-or-forward",
        ">" in text and "\n>" in text and "quotes-text",
        "\n-- \n" in text and "has-signature",
        ("!" in text and "!!" in text) and "many-exclamations",
    )
    return [fact for fact in facts if fact]


def _of_sender(excerpt: Excerpt, domain: str) -> list[str]:
    signs, headers = [f"sender at {domain}"], excerpt.headers
    if _DIGITS.match(excerpt.sender, 0, 64):
        signs.append("digits-in-sender")
    if not excerpt.sender_name:
        signs.append("sender-without-name")
    if maker := address_domain(excerpt.message_id):
        signs.append("id-from-sender's-domain" if maker == domain else "id-from-other-domain")
    if excerpt.message_id and "." not in maker:
        signs.append("id-without-domain")
    if _is_cheap(domain):
        signs.append("cheap-domain")
    if (last := headers.rfind(b"Received:")) >= 0:
        is_own = domain and headers.find(domain.encode(), 0, headers.find(b"\n", last)) >= 0
        signs.append("relayed-by-sender's-domain" if is_own else "relayed-by-other-domain")
    return signs


def _of_addressing(excerpt: Excerpt, domain: str) -> list[str]:
    signs, headers, subject = [], excerpt.headers, excerpt.subject.lower()
    if excerpt.message_id and subject.startswith(("re:", "回复", "答复")) and not _THREAD.search(headers):
        signs.append("made-up-reply")
    if to := _RECIPIENT.search(headers):
        host = to[1].decode().lower()
        if not host.endswith(domain) and (host in subject or host in excerpt.sender_name.lower()):
            signs.append("names-recipient")
    return signs


def _of_links(links: tuple[str, ...], domain: str) -> list[str]:
    signs = ["link-to-other-domain"]
    for link in links:
        target = link_domain(link)
        signs.append(f"link to {target}")
        if target == domain:
            signs[0] = "link-to-sender's-domain"
        if target[-1:].isdigit():
            signs.append("link-to-ip-address")
        elif _is_cheap(target):
            signs.append("cheap-domain")
    return signs


def _is_cheap(domain: str) -> bool:
    return domain.rpartition(".")[2] in _CHEAP
