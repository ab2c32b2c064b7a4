"""A header block to its fields, with bounded work."""

import re
from urllib.parse import unquote_to_bytes

from spamd.mail.text.bounds import both_ends, first_and_last
from spamd.mail.text.charsets import decode_header, to_utf8

SEARCHED_BYTES = 1 << 20  # at each end of a header block that is longer than any real one
MAX_BLOCK_BYTES = 1 << 17
MAX_FIELDS = 400

_BLANK_LINE = re.compile(rb"\n\r?\n")
_FOLD = re.compile(rb"\n ")  # for so short a string, a pattern is twice as fast as bytes.replace
_STARTS_AS_FIELD = re.compile(rb"[!-9;-~]{1,998}+[ \t]{0,99}+:|[ \t]")
_USUAL_FIELD = re.compile(rb"(?:[^\n]*+\n(?!\r?\n|--)){1,40}?(?i:content-type|received|from|subject):")
_ESSENTIAL = (b"from", b"subject", b"message-id", b"content-type", b"content-transfer-encoding")
_FOLDED_LINE = re.compile(rb"[^\n]*+(?>(?:\n[ \t][^\n]*+)*)")
_PARAMETER = re.compile(rb';\s*+([\w-]++)(\*\d*+\*?)?\s*+=\s*+(?:"((?>(?:[^"\\]++|\\.)*))"?|([^;]*+))')
_ANGLE_ADDRESS = re.compile(rb'((?>(?:[^"<]++|"(?>(?:[^"\\]++|\\.)*)"|")*))<([^<>]*+)')
_BARE_ADDRESS = re.compile(rb'(?<![^\s(),;:"])[^\s(),;:"@]++@[^\s(),;:"]++')
_COMMENT = re.compile(rb"\(([^()]*+)\)")
_BRACKETED = re.compile(rb"<([^<>]++)>")


def message_start(raw: bytes) -> int:
    """Past a byte order mark and an mbox separator line."""
    start = 3 if raw.startswith(b"\xef\xbb\xbf") else 0
    if raw.startswith((b"From ", b">From "), start) and not _STARTS_AS_FIELD.match(raw, start):
        return raw.find(b"\n", start, start + 1000) + 1 or start
    return start


def find_body(raw: bytes, start: int) -> tuple[int, int]:
    """Where the header block at `start` ends, and where the body begins."""
    if raw.startswith((b"\n", b"\r\n"), start):
        return start, raw.index(b"\n", start) + 1
    if not _STARTS_AS_FIELD.match(raw, start) and not _goes_on_as_fields(raw, start):
        return start, start
    if blank := _BLANK_LINE.search(raw, start, start + MAX_BLOCK_BYTES):
        return blank.span()
    for window in (start, max(start, len(raw) - SEARCHED_BYTES)):
        found = [raw.find(line, window, window + SEARCHED_BYTES) for line in (b"\n\n", b"\n\r\n")]
        if max(found) >= 0:
            end = min(position for position in found if position >= 0)
            return end, raw.index(b"\n", end + 1) + 1
    return len(raw), len(raw)


def _goes_on_as_fields(raw: bytes, start: int) -> bool:
    """A block with a broken first line is still a header block if a usual field follows."""
    return _USUAL_FIELD.match(raw, start, start + 8000) is not None


def unfolded_lines(raw: bytes, start: int, end: int, limit: int = MAX_FIELDS) -> list[bytes]:
    """One line per field. Past the limits: the fields at both ends, and the few that say most."""
    lines = _unfold(both_ends(raw, MAX_BLOCK_BYTES, start, end)).split(b"\n")
    if len(lines) <= limit and end - start <= MAX_BLOCK_BYTES:
        return lines
    block = b"\n" + both_ends(raw, SEARCHED_BYTES, start, end)
    lowered = block.lower()
    found = (lowered.find(b"\n%b:" % name) + 1 for name in _ESSENTIAL)
    matches = (_FOLDED_LINE.match(block, at, at + MAX_BLOCK_BYTES // 8) for at in found if at)
    essential = [_unfold(match[0]) for match in matches if match]
    lines = first_and_last(lines, limit)
    return lines + [line for line in essential if line not in lines]


def _unfold(block: bytes) -> bytes:
    return _FOLD.sub(b" ", block.replace(b"\r", b"").replace(b"\t", b" ")).replace(b"\0", b"")


def first_values(lines: list[bytes]) -> dict[bytes, bytes]:
    """The first value of each field, by its name in lower case."""
    values = {}
    for line in reversed(lines):
        name, _, value = line.partition(b":")
        values[name.lower().rstrip()] = value.strip()
    return values


def read_fields(raw: bytes) -> dict[bytes, bytes]:
    start = message_start(raw)
    return first_values(unfolded_lines(raw, start, find_body(raw, start)[0]))


def parameters(value: bytes) -> dict[bytes, bytes]:
    """Those of a Content-Type or Content-Disposition, with continuations joined (RFC 2231)."""
    found: dict[bytes, bytes] = {}
    extended: dict[bytes, list[tuple[bytes, bytes]]] = {}
    for name, section, quoted, bare in _PARAMETER.findall(both_ends(value, 2000, seam=b";"))[:40]:
        text = quoted.replace(b'\\"', b'"') or bare.strip()
        if section:
            extended.setdefault(name.lower(), []).append((section, text))
        else:
            found.setdefault(name.lower(), text)
    for name, sections in extended.items():
        found[name] = _join_sections(sections)
    return found


def _join_sections(sections: list[tuple[bytes, bytes]]) -> bytes:
    sections.sort(key=lambda section: section[0].strip(b"*").zfill(4))
    text = b"".join(unquote_to_bytes(text) if mark.endswith(b"*") else text for mark, text in sections)
    if not sections[0][0].endswith(b"*") or text.count(b"'") < 2:
        return text
    charset, _language, text = text.split(b"'", 2)
    return to_utf8(text, charset.lower())


def name_and_address(value: bytes, charset: bytes = b"") -> tuple[bytes, str]:
    """The display name (UTF-8) and the lower-case address of the first mailbox in a field.

    >>> name_and_address(b'"Sales <sales@example.com>" <Bulk@example.net>')
    (b'Sales <sales@example.com>', 'bulk@example.net')
    """
    value = both_ends(value, 1000, seam=b" ")
    if angled := _ANGLE_ADDRESS.match(value):
        name, address = angled.groups()
    else:
        comment = _COMMENT.search(value)
        bare = _BARE_ADDRESS.search(_COMMENT.sub(b" ", value))
        name, address = comment[1] if comment else b"" if bare else value, bare[0] if bare else b""
    name = name.strip(b' "').replace(b'\\"', b'"')
    return decode_header(name, charset), address.strip()[:254].decode("utf-8", "replace").lower()


def message_ids(value: bytes) -> list[str]:
    """Without their angle brackets, which some senders leave out."""
    value = both_ends(value, 4000, seam=b" ")
    return [
        word.strip()[:250].decode("utf-8", "replace")
        for word in _BRACKETED.findall(value) or value.split()[:1]
    ]
