"""Facts about a message as a whole, in any language, and what each hints at before any lesson."""

import functools
import re

from spamd.mail.domains import address_domain, link_host, registered_domain
from spamd.mail.excerpt import Excerpt

MAX_LINKS = 6

# In points towards spam, set from general knowledge of mail.
HINTS = {
    "subject-in-capitals": 1.5,
    "subject-exclaims": 1.0,
    "subject-names-money": 1.0,
    "subject-of-reply-or-forward": -1.0,
    "part-of-thread": -2.0,
    "discussion-list": -1.0,
    "names-mail-reader": -1.0,
    "high-priority": 1.5,
    "no-recipient-shown": 1.5,
    "quotes-text": -2.0,
    "has-signature": -1.0,
    "many-exclamations": 0.5,
    "html": 0.5,
    "html-only": 1.5,
    "text-in-base64": 0.5,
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

_RISKY_EXTENSIONS = {"exe", "scr", "pif", "bat", "cmd", "js", "vbs", "jar", "lnk", "iso", "img", "hta"}
_REPLY = re.compile(r"(?:re|aw|sv|fwd?|wg|回复|答复|转发) ?[:：]", re.IGNORECASE)
_DIGITS = re.compile(r"[^@]*?(?:\d{3}|\d[a-z]+\d)")


def signs_of(excerpt: Excerpt) -> list[str]:
    domain = _address_domain(excerpt.sender)
    signs = [*excerpt.signs, *excerpt.authentication, *excerpt.parts]
    signs += [result.partition(" ")[0] for result in excerpt.authentication]
    signs += _of_wording(excerpt.subject, excerpt.text)
    signs += _of_parts(excerpt)
    if excerpt.headers:
        signs += _of_headers(b"\n" + excerpt.headers.lower(), domain)
        signs += _of_sender(excerpt, domain)
    if excerpt.links:
        signs += _of_links(excerpt.links[:MAX_LINKS], domain)
    return signs


def _of_wording(subject: str, text: str) -> list[str]:
    facts = (
        len(subject) > 8 and subject.isascii() and subject.isupper() and "subject-in-capitals",
        ("!" in subject or "！" in subject) and "subject-exclaims",
        ("$" in subject or "%" in subject or "€" in subject) and "subject-names-money",
        _REPLY.match(subject) and "subject-of-reply-or-forward",
        "\n>" in text and "quotes-text",
        "\n-- \n" in text and "has-signature",
        ("!!" in text or "！！" in text) and "many-exclamations",
    )
    return [fact for fact in facts if fact]


def _of_parts(excerpt: Excerpt) -> list[str]:
    extensions = {name.rpartition(".")[2][:10].lower() for name in excerpt.attachments}
    signs = [f"attachment .{extension}" for extension in extensions]
    if extensions & _RISKY_EXTENSIONS:
        signs.append("risky-attachment")
    texts = " ".join([part for part in excerpt.parts if part.startswith("text/")])
    if excerpt.markup:
        signs += ["html"] if "text/plain" in texts else ["html", "html-only"]
    if "base64" in texts:
        signs.append("text-in-base64")
    return signs


def _of_headers(headers: bytes, domain: str) -> list[str]:
    facts = (
        (b"\nin-reply-to:" in headers or b"\nreferences:" in headers) and "part-of-thread",
        (b"\nlist-post:" in headers or b"\nmailing-list:" in headers) and "discussion-list",
        b"\nuser-agent:" in headers and "names-mail-reader",
        (b"priority: 1" in headers or b"priority: high" in headers) and "high-priority",
        (b"\nto:" not in headers or b"undisclosed" in headers) and "no-recipient-shown",
    )
    signs = [fact for fact in facts if fact]
    if (last := headers.rfind(b"\nreceived:")) >= 0:
        is_own = domain and domain.encode() in headers[: headers.find(b"\n", last + 1)]
        signs.append("relayed-by-sender's-domain" if is_own else "relayed-by-other-domain")
    return signs


def _of_sender(excerpt: Excerpt, domain: str) -> list[str]:
    signs = [f"sender at {domain}"]
    if _DIGITS.match(excerpt.sender, 0, 64):
        signs.append("digits-in-sender")
    if not excerpt.sender_name:
        signs.append("sender-without-name")
    if maker := _address_domain(excerpt.message_id):
        signs.append("id-from-sender's-domain" if maker == domain else "id-from-other-domain")
    return signs


def _of_links(links: tuple[str, ...], domain: str) -> list[str]:
    # Scheme and host only, which repeat from message to message.
    targets = {_link_domain("/".join(link.split("/", 3)[:3])) for link in links}
    signs = [f"link to {target}" for target in targets]
    signs.append("link-to-sender's-domain" if domain in targets else "link-to-other-domain")
    if any(target[-1:].isdigit() for target in targets):
        signs.append("link-to-ip-address")
    return signs


def _address_domain(address: str) -> str:
    return address_domain(address[-255:])


@functools.lru_cache(2048)
def _link_domain(link: str) -> str:
    return registered_domain(link_host(link))
