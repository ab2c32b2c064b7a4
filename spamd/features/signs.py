"""Facts about a message as a whole, in any language, and what each hints at before any lesson."""

import re

from spamd.mail.domains import address_domain, link_domain
from spamd.mail.excerpt import Excerpt

MAX_LINKS = 4

# In points towards spam, set from general knowledge of mail.
HINTS = {
    "subject-in-capitals": 1.5,
    "subject-exclaims": 1.0,
    "subject-names-money": 1.0,
    "subject-of-reply-or-forward": -1.0,
    "quotes-text": -2.0,
    "has-signature": -1.0,
    "many-exclamations": 0.5,
    "html": 0.5,
    "html-only": 1.5,
    "digits-in-sender": 1.0,
    "sender-without-name": 0.5,
    "id-from-sender's-domain": -0.5,
    "id-from-other-domain": 0.5,
    "relayed-by-sender's-domain": -0.5,
    "relayed-by-other-domain": 0.5,
    "link-to-sender's-domain": -0.5,
    "link-to-other-domain": 0.5,
    "link-to-ip-address": 2.0,
    "risky-attachment": 3.0,
    "dmarc=pass": -1.5,
    "dmarc=fail": 3.0,
    "dkim=pass": -0.5,
    "spf=fail": 2.0,
    "spf=softfail": 1.0,
    "known-correspondent": -5.0,
    "lookalike-letters": 3.0,
    "styled-letters": 2.0,
    "zero-width": 1.0,
    "much-hidden-text": 2.0,
    "link-text-differs": 1.0,
    "name-differs": 2.0,
    "image-only": 1.5,
    "many-parts": 2.0,
    "many-headers": 2.0,
}
HEADER_HINTS = {
    "in-reply-to": -1.5,
    "references": -1.0,
    "list-post": -1.0,
    "mailing-list": -1.0,
    "user-agent": -1.0,
    "undisclosed": 1.5,
    "undisclosed-recipients": 1.5,
    "high": 1.0,
    "highest": 1.0,
}

_RISKY_EXTENSIONS = {"exe", "scr", "pif", "bat", "cmd", "js", "vbs", "jar", "lnk", "iso", "img", "hta"}
_REPLY = re.compile(r"(?:re|aw|sv|fwd?|wg|回复|答复|转发) ?[:：]", re.IGNORECASE)
_DIGITS = re.compile(r"[^@]*?(?:\d{3}|\d[a-z]+\d)")


def signs_of(excerpt: Excerpt) -> list[str]:
    domain = address_domain(excerpt.sender)
    signs = [*excerpt.signs, *excerpt.parts, *_of_wording(excerpt.subject, excerpt.text)]
    for result in excerpt.authentication:
        signs += result, result.partition(" ")[0]
    for name in excerpt.attachments:
        extension = name.rpartition(".")[2][:10].lower()
        signs.append(f"attachment .{extension}")
        if extension in _RISKY_EXTENSIONS:
            signs.append("risky-attachment")
    if excerpt.markup:
        signs += ("html",) if "text/plain" in " ".join(excerpt.parts) else ("html", "html-only")
    if excerpt.headers:
        signs += _of_sender(excerpt, domain)
    if excerpt.links:
        signs += _of_links(excerpt.links[:MAX_LINKS], domain)
    return signs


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
    if (last := headers.rfind(b"Received:")) >= 0:
        is_own = domain and headers.find(domain.encode(), 0, headers.find(b"\n", last)) >= 0
        signs.append("relayed-by-sender's-domain" if is_own else "relayed-by-other-domain")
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
    return signs
