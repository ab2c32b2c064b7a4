"""Our reader beside the standard library's, on public mail."""

import email
import email.header

from spamd.likeness.letters import squeeze
from spamd.mail.mime.fields import find_body, message_start, read_fields
from spamd.mail.mime.parts import describe, split
from spamd.mail.reader import read_excerpt
from tests.mail.promises import check_editor, check_excerpt
from tests.rigs.outside import corpus, shared


def our_leaves(raw):
    parts, _ = split(raw, describe(read_fields(raw)), find_body(raw, message_start(raw))[1])
    leaves = [part for part in parts if not part.type.startswith((b"multipart/", b"message/"))]
    return [(part.type.decode(), part.content(raw, len(raw)).strip()) for part in leaves]


def their_leaves(part):
    if part.get_content_maintype() not in ("multipart", "message"):
        return [(part.get_content_type().split()[0], part.get_payload(decode=True).strip())]
    is_opened = part.is_multipart() and part.get_content_type() != "message/delivery-status"
    return [leaf for inner in part.get_payload() for leaf in their_leaves(inner)] if is_opened else []


def their_subject(message):
    """None where the standard library has no answer, or one that is not ASCII."""
    try:
        subject = str(email.header.make_header(email.header.decode_header(message.get("subject", ""))))
    except (ValueError, LookupError, email.errors.HeaderParseError):
        return None
    return subject if subject.isascii() and len(subject) < 400 else None


def disagreements(messages):
    """Only where the standard library finds no defect is its reading the right one."""
    for name, raw in messages:
        excerpt, message = read_excerpt(raw, ()), email.message_from_bytes(raw)
        check_excerpt(excerpt)
        leaves, subject = their_leaves(message), their_subject(message)
        if any(part.defects for part in message.walk()):
            continue
        if our_leaves(raw) != leaves:
            yield name, "parts"
        if subject is not None and squeeze(subject) != squeeze(excerpt.subject):
            yield name, "subject"


def test_corpus_mail_is_split_and_decoded_alike():
    for name in ("spamassassin", "enron"):
        assert list(disagreements(enumerate(raw for _, raw in corpus(name)))) == []


def test_messy_mime_is_split_and_decoded_alike():
    messages = [(path.name, path.read_bytes()) for path in sorted(shared("testsets/mime").rglob("*.eml"))]
    assert len(messages) > 100
    for _, raw in messages:
        check_editor(raw)
    assert list(disagreements(messages)) == []


def test_corpus_mail_gives_the_same_excerpt_with_either_line_end():
    messages = [raw.replace(b"\r", b"") for _, raw in corpus("spamassassin")]
    differing = [
        n for n, raw in enumerate(messages) if read_excerpt(raw) != read_excerpt(raw.replace(b"\n", b"\r\n"))
    ]
    assert differing == []
