"""One signature over a message, as DKIM (RFC 6376) and ARC (RFC 8617) both make it.

dkimpy reads the tags and the key, and checks the signature. It has no limits of its own, so they are here.
"""

import asyncio
import base64
import functools
import hashlib
import re
import time
from collections.abc import Sequence
from typing import NamedTuple

import dkim
from dkim.util import InvalidTagValueList, parse_tag_value

from spamd.mail.mime.fields import MAX_BLOCK_BYTES, MAX_FIELDS, find_body, message_start, unfolded_lines
from spamd.senders.canonical_body import STEP, canonical_pieces
from spamd.senders.names import as_domain
from spamd.senders.resolver import Resolver

MAX_SIGNATURE_BYTES = 8192
MAX_SIGNED_NAMES = 200
MAX_KEY_BYTES = 2048  # as a record, which holds RSA of 8,192 bits
MIN_RSA_BITS = 1024  # RFC 8301 3.2
MAX_RSA_EXPONENT = 1 << 64  # the work grows with its length, and real keys have 65,537
CLOCK_DRIFT_SECONDS = 300  # as OpenDKIM

_FIELD = re.compile(rb"^([!-9;-~]++[ \t]*+):([^\n]*+(?>(?:\n[ \t][^\n]*+)*))", re.MULTILINE)
_LONG_SPACE = re.compile(rb"(?<!\s)\s{100}")  # dkimpy's patterns take quadratic time in such a run
# Besides its own exceptions, dkimpy lets these out on malformed input.
_MALFORMED = (dkim.DKIMException, InvalidTagValueList, ValueError, LookupError, TypeError, AssertionError)

Tags = dict[bytes, bytes]


class HeaderField(NamedTuple):
    name: bytes
    value: bytes  # with its CRLF


class Signature:
    def __init__(self, field: HeaderField) -> None:
        """The tags of a malformed one are empty."""
        self.field, self.tags = field, Tags()
        if len(field.value) <= MAX_SIGNATURE_BYTES and not _LONG_SPACE.search(field.value):
            self.tags = read_tags(field.value)
        self.domain = as_domain(self.tags.get(b"d", b"").decode("latin-1"))
        self.signed_names = _listed(self.tags[b"h"]) if b"h" in self.tags else []

    def is_usable(self, required: bytes, is_arc: bool) -> bool:
        try:
            dkim.validate_signature_fields(self.tags, required.split(), is_arc)
            now = time.time()
            made, expires = int(self.tags.get(b"t", now)), int(self.tags.get(b"x", now))
            is_current = made - CLOCK_DRIFT_SECONDS <= now <= expires + CLOCK_DRIFT_SECONDS
            length = int(self.tags.get(b"l", 0))
        except (*_MALFORMED, OverflowError):
            return False
        return bool(self.domain) and is_current and length >= 0 and len(self.signed_names) <= MAX_SIGNED_NAMES


class SignedMail:
    def __init__(self, raw: bytes, resolver: Resolver) -> None:
        self._raw, self._resolver = raw, resolver
        start = message_start(raw)
        end, self._body_start = find_body(raw, start)
        block = raw[start : min(end + 1, start + MAX_BLOCK_BYTES)].replace(b"\r\n", b"\n")
        self._fields = _FIELD.findall(block)
        self._names = [name.lower().rstrip() for name, _ in self._fields]
        self.is_within_limits = end - start < MAX_BLOCK_BYTES and len(self._fields) <= MAX_FIELDS
        self._span = start, end
        self._digests: dict[tuple[bool, str, int | None], tuple[bytes, int]] = {}

    def fields(self, *names: bytes) -> list[HeaderField]:
        """Those with these names, from the top."""
        wanted = set(names)
        return [
            HeaderField(spelling, value.replace(b"\n", b"\r\n") + b"\r\n")
            for name, (spelling, value) in zip(self._names, self._fields, strict=True)
            if name in wanted
        ]

    def has_rival_fields(self) -> bool:
        """A signature covers the lowest From and Subject, and the topmost are read (RFC 6376 8.15).

        They are counted as an excerpt's are, which forgives more in a name than a signature does.
        """
        names = [x.partition(b":")[0].lower().rstrip() for x in unfolded_lines(self._raw, *self._span)]
        return names.count(b"from") > 1 or names.count(b"subject") > 1

    async def verify(self, signature: Signature, sealed: Sequence[HeaderField] | None = None) -> str:
        """A result of RFC 8601 2.7.1, for a usable signature. A seal covers only `sealed`, in order."""
        tags = dict(signature.tags)
        name = f"{tags[b's'].decode('latin-1').lower()}._domainkey.{signature.domain}"
        records = await self._resolver.lookup(name, "TXT")
        key = next((x for x in records[:3] if len(x) <= MAX_KEY_BYTES and _fits(x, signature)), None)
        if key is None:
            return "permerror"
        await asyncio.sleep(0)  # other mail has a turn between signatures
        verifier, unsigned_bytes = dkim.DKIM(), 0
        try:
            if sealed is None:
                digest, unsigned_bytes = await self._digest(tags)
                if digest != base64.b64decode(tags[b"bh"]):
                    return "fail"
                names = list(signature.signed_names)
                verifier.headers = self.fields(*names)
            else:
                names = [field.name.lower().rstrip() for field in sealed]
                verifier.headers = sealed[::-1]  # fields of one name are taken from the bottom up
            tags.pop(b"bh", None)  # without it, dkimpy leaves the body alone
            if not verifier.verify_sig(tags, names, signature.field, lambda *_, **__: key):
                return "fail"
        except _MALFORMED:
            return "permerror"
        # Anyone can write what follows a signed length (RFC 6376 8.2); SHA-1 is retired (RFC 8301 3.1).
        return "policy" if unsigned_bytes or tags[b"a"] == b"rsa-sha1" else "pass"

    async def _digest(self, tags: Tags) -> tuple[bytes, int]:
        """The hash of the body, and how many bytes of it lie past the signed length."""
        relaxed, algorithm = tags.get(b"c", b"").endswith(b"/relaxed"), tags[b"a"].partition(b"-")[2].decode()
        limit = int(tags[b"l"]) if b"l" in tags else None
        if (form := (relaxed, algorithm, limit)) not in self._digests:
            hashed, size = hashlib.new(algorithm), 0
            for piece in canonical_pieces(self._raw, self._body_start, relaxed):
                hashed.update(piece if limit is None else piece[: max(limit - size, 0)])
                size += len(piece)
                if len(self._raw) > STEP:
                    await asyncio.sleep(0)
            if limit is not None and limit > size:
                return b"", 0
            self._digests[form] = hashed.digest(), 0 if limit is None else size - limit
        return self._digests[form]


def read_tags(text: bytes) -> Tags:
    """Empty if they are malformed (RFC 6376 3.2)."""
    try:
        return dict(parse_tag_value(text))
    except InvalidTagValueList:
        return {}


def _listed(value: bytes) -> list[bytes]:
    return [name.strip() for name in value.lower().split(b":")]


def _fits(record: str, signature: Signature) -> bool:
    """Whether this key may have made this signature (RFC 6376 3.6.1)."""
    key, (kind, _, algorithm) = _usable_key(record), signature.tags[b"a"].partition(b"-")
    _, at, agent = signature.tags.get(b"i", b"").lower().rpartition(b"@")
    return (
        bool(key)
        and key.get(b"k", b"rsa") == kind
        and algorithm in _listed(key.get(b"h", algorithm))
        and bool({b"*", b"email"}.intersection(_listed(key.get(b"s", b"*"))))
        and not (at and b"s" in _listed(key.get(b"t", b"")) and agent != signature.domain.encode())
    )


@functools.lru_cache(512)
def _usable_key(record: str) -> Tags:
    """Its tags; empty if it is malformed, revoked, too weak or too costly."""
    try:
        key, bits, kind, _ = dkim.evaluate_pk("", record)
    except _MALFORMED:
        return {}
    if kind == b"rsa" and not (bits >= MIN_RSA_BITS and 1 < key["publicExponent"] < MAX_RSA_EXPONENT):
        return {}
    return read_tags(record.encode()) if key else {}
