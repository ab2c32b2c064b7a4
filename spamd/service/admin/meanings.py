"""Each sign in plain words, as something that a message has."""

import re

_MEANINGS = {
    # The subject and the text.
    "subject-in-capitals": "a subject in capitals",
    "subject-exclaims": "an exclamation mark in the subject",
    "subject-names-money": "money or a percentage in the subject",
    "subject-of-reply-or-forward": "the subject of a reply or a forward",
    "quotes-text": "a quotation of earlier mail",
    "has-signature": "a signature",
    "many-exclamations": "rows of exclamation marks",
    "long-text": "a very long text",
    "no-text": "an empty body",
    "made-up-reply": "the subject of a reply, though it answers no message",
    "names-recipient": "the recipient's domain in a stranger's subject or name",
    "lookalike-letters": "letters of another alphabet that imitate Latin ones",
    "styled-letters": "symbols that imitate letters",
    "zero-width": "invisible characters",
    # How it is built.
    "html": "HTML formatting",
    "html-only": "HTML with no plain-text version",
    "hidden-text": "hidden text",
    "much-hidden-text": "a lot of hidden text",
    "alternatives-differ": "plain-text and HTML versions that differ",
    "image-only": "a picture in place of text",
    "attachment-only": "an attachment in place of text",
    "many-parts": "an unusual number of parts",
    "many-headers": "an unusual number of header lines",
    "many-tags": "an unusual amount of formatting",
    # Who sent it.
    "digits-in-sender": "digits in the sender's address",
    "sender-without-name": "a sender with no name",
    "name-differs": "a sender's name that shows another domain than the address",
    "id-from-sender's-domain": "a Message-ID made at the sender's domain",
    "id-from-other-domain": "a Message-ID made outside the sender's domain",
    "id-without-domain": "a Message-ID that names no domain",
    "cheap-domain": "a sender or link under a top-level domain that costs next to nothing",
    "relayed-by-sender's-domain": "a route through the sender's own servers",
    "relayed-by-other-domain": "a route that avoids the sender's own servers",
    # Links.
    "link-to-sender's-domain": "a link to the sender's own site",
    "link-to-other-domain": "links that lead away from the sender's site",
    "link-to-ip-address": "a link to a bare IP address",
    "link-text-differs": "a link that leads elsewhere than it shows",
    # Attached files.
    "risky-attachment": "a kind of attachment that can run code",
    "program": "an attached program",
    "packed-program": "a program inside an archive",
    "disguised-program": "a program disguised as a document",
    "double-extension": "a file name with two extensions",
    "misnamed-attachment": "an attachment that is not what its name says",
    "macros": "a document with macros",
    "encrypted-archive": "an archive locked with a password",
    "encrypted-document": "a document locked with a password",
    "attached-script": "an attached page with a script",
    "script-only": "an attached page that is nothing but a script",
    "disguised-page": "an attached page that hides what it does",
    "login-page": "an attached page with little but a login form",
    "password-form": "an attached form that asks for a password",
    "qr-code": "a QR code",
    "lure-from-stranger": "a disguised file or a login form from a stranger",
    "unreadable-attachment": "an attachment that could not be read",
}
_FORMS = [
    (re.compile(pattern), meaning)
    for pattern, meaning in (
        (r"sender at (.+)", "a sender at {0}"),
        (r"sender at ", "a sender without a domain"),
        (r"link to (.*)", "a link to {0}"),
        (r"attachment (\..*)", "an attached {0} file"),
        (r"(\d+) words", "a length of {0} words"),
        (r"([\w.+-]+/[\w.+-]+.*)", "a part of type {0}"),
    )
]


def meaning_of(sign: str) -> str:
    """
    >>> meaning_of("link to example.org"), meaning_of("attachment .zip")
    ('a link to example.org', 'an attached .zip file')
    """
    for pattern, meaning in _FORMS:
        if found := pattern.fullmatch(sign):
            return meaning.format(*found.groups())
    return _MEANINGS.get(sign) or sign.replace("-", " ")
