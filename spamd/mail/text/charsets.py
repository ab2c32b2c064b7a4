"""Mail text in any charset, labelled rightly, wrongly or not at all, to UTF-8."""

import binascii
import codecs
import functools
import re

import webencodings

# Labels go through the WHATWG table, so a label can never name a Python codec such as "punycode".
# Browsers have dropped these two, but mail still uses them.
_MAIL_ONLY = {b"hz-gb-2312": "hz", b"iso-2022-kr": "iso2022_kr"}
_SUPERSETS = {"gbk": "gb18030", "big5": "cp950", "big5hkscs": "cp950", "shift_jis": "cp932"}
_NOT_LIKE_ASCII = frozenset({"hz", "iso2022_kr", "iso2022_jp", "utf-16-le", "utf-16-be"})
_OFTEN_WRONG = frozenset({"", "utf-8", "cp1252", "gb18030", "cp950"})
_CHINESE = [("gb2312", "gb18030"), ("cp950", "cp950"), ("gbk", "gb18030")]  # tested as, and read as
ASCII = bytes(range(128))
_META_CHARSET = re.compile(rb"charset=[\"']?([\w-]{1,40})")
_HIGH_RUN = re.compile(rb"[\x80-\xff]{3,}")
_ENCODED_WORD = re.compile(
    rb"=\?([^?\s*]{1,40}+)[^?\s]{0,20}+\?([bBqQ])\?([^?]*+)\?=(?:\s++(?==\?[^?\s]{1,60}+\?[bBqQ]\?))?"
)


@functools.lru_cache(256)
def _codec(label: bytes) -> str:
    if label in _MAIL_ONLY:
        return _MAIL_ONLY[label]
    encoding = webencodings.lookup(label.decode("ascii", "ignore"))
    if encoding is None or encoding.name in ("replacement", "x-user-defined"):
        return ""
    name: str = encoding.codec_info.name
    return _SUPERSETS.get(name, name)


def label_in(page: bytes) -> bytes:
    """The charset that HTML names near its top; empty if none. Bytes that spell it are not UTF-16."""
    declared = None if page.isascii() else _META_CHARSET.search(page[:2000].lower())
    return declared[1] if declared and not _codec(declared[1]).startswith("utf-16") else b""


def to_utf8(data: bytes, label: bytes = b"") -> bytes:
    """Valid UTF-8. Bytes that already are valid UTF-8 are that, whatever their label says."""
    codec = _codec(label[:40])
    if codec not in _NOT_LIKE_ASCII:
        if data.isascii():
            return data
        try:
            data.decode()
        except UnicodeDecodeError:
            text = data.decode("utf-8", "ignore")
        else:
            return data
        if _is_mostly_utf8(data, valid := text.encode(), text):
            return valid
        if codec in _OFTEN_WRONG:
            codec = _likely_codec(data, codec)
    elif data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        codec = "utf-16"
    return data.decode(codec, "replace").encode("utf-8", "ignore")


def _is_mostly_utf8(data: bytes, valid: bytes, text: str) -> bool:
    """A cut or a stray byte spoils a few characters; another charset spoils about half or more."""
    return (len(data) - len(valid)) * 6 <= len(valid) - len(text)


def _likely_codec(data: bytes, labelled: str) -> str:
    """Chinese mail is often labelled as Latin, as the other Chinese charset, or not at all."""
    first = data.find(data.translate(None, ASCII)[:1])
    sample = data[first : first + 600]
    high = len(sample.translate(None, ASCII))
    is_chinese = labelled in ("gb18030", "cp950")
    if is_chinese and high < 24:
        return labelled
    # Accented letters stand alone or in pairs among ASCII ones; Chinese comes in runs.
    if is_chinese or sum(map(len, _HIGH_RUN.findall(sample))) * 2 > high:
        is_japanese = (sample.count(0x82) + sample.count(0x83)) * 4 > high  # where Shift JIS has its kana
        for strict, codec in [("cp932", "cp932")] if is_japanese else _CHINESE:
            if sample.decode(strict, "replace")[:-1].count("\ufffd") * 40 <= high:
                return codec
    return labelled if is_chinese else "cp1252"


def from_base64(data: bytes) -> bytes:
    """Up to the padding, after which a list may have put its footer (RFC 2045 6.8).

    Python's releases differ on what follows a "=", so binascii never sees one but at the end.
    """
    head, _, rest = data.partition(b"=")
    decoded = _from_unpadded(head)
    is_stray = rest and len(decoded) % 3 == 0  # no group needs padding there
    return _from_unpadded(data.replace(b"=", b"")) if is_stray else decoded


def _from_unpadded(data: bytes) -> bytes:
    """As much as can be decoded: the last group may be cut short."""
    try:
        return binascii.a2b_base64(data + b"==")
    except binascii.Error:  # one character past a whole group, and it holds less than a byte
        return binascii.a2b_base64(data + b"A==")[:-1]


def decode_header(value: bytes, label: bytes = b"") -> bytes:
    """UTF-8 for a header value with encoded words (RFC 2047) or raw bytes in the charset `label`."""
    if b"=?" not in value:
        return _as_utf8(value, label)
    pieces = _ENCODED_WORD.split(value)
    decoded, run, charset = [_as_utf8(pieces[0], label)], b"", b""
    for at in range(1, len(pieces), 4):
        named, encoding, word, after = pieces[at : at + 4]
        # Some senders split a character over two words, so neighbours are decoded together.
        if run and named.lower() != charset:
            decoded.append(to_utf8(run, charset))
            run = b""
        charset = named.lower()
        run += from_base64(word) if encoding[0] in b"bB" else binascii.a2b_qp(word, header=True)
        if after or at + 4 == len(pieces):
            decoded += to_utf8(run, charset), _as_utf8(after, label)
            run = b""
    return b"".join(decoded)


def _as_utf8(text: bytes, label: bytes) -> bytes:
    return text if text.isascii() else to_utf8(text, label)
