"""A Subject as its reader sees it, with and without our tag."""

import functools
import re

from spamd.mail.text.bounds import both_ends
from spamd.mail.text.charsets import decode_header
from spamd.mail.text.visible import one_line

MAX_SUBJECT_BYTES = 400
FORWARD_PREFIX = re.compile(r"\W*(?:fwd?|wg|tr|rv|enc|doorst|vb|pd|转发|轉寄|転送)\s*[:：]", re.IGNORECASE)
# Such as "Re: ", "AW[2]: ", "回复：" or a list's "[name] ".
_PREFIXES = rb"(?>(?:\[[^\]]{1,60}\]\s*+)?[^\s:\[]{1,16}?(?:\[\d+\])?\s?(?::|\xef\xbc\x9a)\s*+)"
_MAX_REPLY_SUBJECT = 4000


def read_subject(value: bytes, tags: tuple[str, ...], charset: bytes, signs: set[str]) -> str:
    """Decoded and without leading tags. Raw 8-bit text is taken to be in the body's `charset`."""
    pattern = _tag_pattern(tags)
    if len(value) > MAX_SUBJECT_BYTES or pattern.match(value):
        value = both_ends(pattern.sub(b"", b" ".join(both_ends(value, 1 << 16).split()), 1), 4000, seam=b" ")
    decoded = decode_header(value, charset)
    return one_line(decoded if decoded is value else pattern.sub(b"", decoded, 1), MAX_SUBJECT_BYTES, signs)


def leading_tag(value: bytes, tags: tuple[str, ...]) -> bytes:
    """The tags that a Subject begins with, however they are encoded; empty if there is none."""
    found = _tag_pattern(tags).match(decode_header(value[:2000].replace(b"\r", b"").replace(b"\n", b"")))
    return found[0].strip() if found else b""


def without_quoted_tags(value: bytes, tags: tuple[str, ...], newline: bytes) -> bytes:
    r"""A reply's Subject, less the tags that it took over. Any other comes back as it is.

    >>> without_quoted_tags(b"Re: [SPAM] AW: [SPAM] Why [SPAM]?", ("[SPAM] ",), b"\n")
    b'Re: AW: Why [SPAM]?'
    """
    if len(value) > _MAX_REPLY_SUBJECT:
        return value
    is_encoded = b"=?" in value
    text = decode_header(b" ".join(value.split())) if is_encoded else value
    bare, pattern = text, _quoted_tag_pattern(tags)
    while found := pattern.match(bare):
        bare = found[1] + bare[found.end() :]
    if bare is text:
        return value
    if not is_encoded:
        return bare.rstrip()
    from email.header import Header

    words = Header(" ".join(bare.decode(errors="replace").split()), "utf-8", header_name="Subject")
    return words.encode(linesep=newline.decode()).encode()


@functools.lru_cache(32)
def _quoted_tag_pattern(tags: tuple[str, ...]) -> re.Pattern[bytes]:
    return re.compile(rb"(%b{1,10}?)%b" % (_PREFIXES, _any_of(tags)))


@functools.lru_cache(32)
def _tag_pattern(tags: tuple[str, ...]) -> re.Pattern[bytes]:
    return re.compile(rb"^\s*+" + _any_of(tags))


def _any_of(tags: tuple[str, ...]) -> bytes:
    # A tag such as "SPAM " must not match the start of "SPAMMERS".
    spellings = [
        re.escape(tag.strip().encode())
        + (rb"(?!\w)" if tag.rstrip()[-1].isalnum() and tag[-1] == " " else b"")
        for tag in sorted(tags, key=len, reverse=True)
        if tag.strip()
    ]
    return rb"(?>(?:(?:%b)\s*+)+)" % (b"|".join(spellings) or b"(?!)")
