"""Word, Excel and PowerPoint before 2007, Outlook's .msg, and RTF."""

import io
import re
import struct
from collections.abc import Callable, Iterator

import olefile
from striprtf.striprtf import rtf_to_text

from spamd.mail.attachments.finding import ENOUGH_TEXT, FileFinding
from spamd.mail.attachments.formats.file import File
from spamd.mail.text.charsets import to_utf8

Streams = Callable[[str], bytes]  # by path; empty for one that is absent

_MAX_RTF_BYTES = 150_000
_HYPERLINK = re.compile(r'HYPERLINK\s++"(https?:[^"]++)"')
_WIDE_LINK = re.compile(rb"h\0t\0t\0p\0(?:s\0)?:\0/\0/\0(?:[!-~]\0){1,400}")
_FIELD_CODE = re.compile("\x13[^\x13\x14\x15]*+")
_LINE_ENDS = str.maketrans("\r\v\f\a", "\n\n\n ")
_RTF_PICTURE = re.compile(r"(?:[0-9a-fA-F]{64,}+\s*+){2,}")


def read_ole(file: File, finding: FileFinding) -> Iterator[File]:
    storage = olefile.OleFileIO(io.BytesIO(file.data))

    def stream(path: str) -> bytes:
        return (
            bytes(storage.openstream(path).read()) if storage.get_type(path) == olefile.STGTY_STREAM else b""
        )

    paths = storage.listdir()
    if any("VBA" in path for path in paths):
        finding.signs.add("macros")
    if storage.exists("EncryptedPackage"):  # [MS-OFFCRYPTO] 2.3.4.4
        finding.signs.add("encrypted-document")
    for name, texts in (("WordDocument", _word), ("Workbook", _excel), ("PowerPoint Document", _powerpoint)):
        if data := stream(name):
            finding.links += (link.decode("utf-16le") for link in _WIDE_LINK.findall(data))
            for text in texts(data, stream, finding):
                finding.texts.append(text.translate(_LINE_ENDS))
                if len(finding.texts) > 2000:
                    break
    yield from _outlook(stream, sorted({path[0] for path in paths}), finding)


def _word(data: bytes, stream: Streams, finding: FileFinding) -> Iterator[str]:
    """[MS-DOC] 2.4.1: the text lies in pieces, which a table in another stream lists."""
    (flags,) = struct.unpack_from("<H", data, 10)
    if flags & 0x100:
        finding.signs.add("encrypted-document")
        return
    table, (at,) = stream("1Table" if flags & 0x200 else "0Table"), struct.unpack_from("<I", data, 0x1A2)
    while table[at] == 1:  # formatting
        at += 3 + struct.unpack_from("<H", table, at + 1)[0]
    count = (struct.unpack_from("<I", table, at + 1)[0] - 4) // 12
    edges, text = struct.unpack_from(f"<{count + 1}I", table, at + 5), ""
    for number in range(count):
        (place,) = struct.unpack_from("<I", table, at + 5 + 4 * len(edges) + 8 * number + 2)
        size = min(edges[number + 1] - edges[number], ENOUGH_TEXT - len(text))
        if place & 1 << 30:
            start = (place ^ 1 << 30) // 2
            text += data[start : start + size].decode("cp1252", "ignore")
        else:
            text += data[place : place + 2 * size].decode("utf-16le", "ignore")
    finding.links += _HYPERLINK.findall(text)
    yield _FIELD_CODE.sub("", text)


def _excel(data: bytes, stream: Streams, finding: FileFinding) -> Iterator[str]:
    """[MS-XLS] 2.4.265: the cells' strings are in one record. Its continuations, past 8 KB, are not read."""
    at = kind = size = 0
    while kind != 0xFC:
        if at + size + 4 > len(data):
            return
        at += size + 4
        kind, size = struct.unpack_from("<HH", data, at - 4)
        if kind == 0x2F:
            finding.signs.add("encrypted-document")
            return
    strings, at = data[at : at + size], 8
    while at + 9 <= len(strings) + 6:
        length, flags = struct.unpack_from("<HB", strings, at)
        runs = int.from_bytes(strings[at + 3 : at + 5], "little") if flags & 8 else 0
        at += 5 if flags & 8 else 3
        phonetic = int.from_bytes(strings[at : at + 4], "little") if flags & 4 else 0
        at += 4 if flags & 4 else 0
        end = at + (length << (flags & 1))
        yield strings[at:end].decode("utf-16le" if flags & 1 else "latin-1", "ignore")
        at = end + 4 * runs + phonetic


def _powerpoint(data: bytes, stream: Streams, finding: FileFinding) -> Iterator[str]:
    """[MS-PPT] 2.3.1: a tree of records. The masters and notes hold only placeholders, and are skipped."""
    at = 0
    while at + 8 <= len(data):
        version, kind, size = struct.unpack_from("<HHI", data, at)
        at += 8
        if kind in (0x0FA0, 0x0FA8):
            yield data[at : at + size].decode("utf-16le" if kind == 0x0FA0 else "latin-1", "ignore")
        if version & 15 != 15 or kind in (0x03F0, 0x03F8):
            at += size


def _outlook(stream: Streams, entries: list[str], finding: FileFinding) -> Iterator[File]:
    """[MS-OXMSG] 2.1.3: each property is a stream, named for its id and type."""

    def text(start: str) -> str:
        return stream(f"{start}001F").decode("utf-16le", "ignore") or to_utf8(stream(f"{start}001E")).decode()

    subject, body = text("__substg1.0_0037"), text("__substg1.0_1000")
    finding.texts += filter(None, (subject, body))
    if not body and (page := stream("__substg1.0_10130102")):
        yield File(page, ".html")
    for entry in entries:
        if entry.startswith("__attach_version1.0_"):
            yield File(stream(f"{entry}/__substg1.0_37010102"), text(f"{entry}/__substg1.0_3707"))


def read_rtf(file: File, finding: FileFinding) -> None:
    source = _RTF_PICTURE.sub("", file.data.decode("latin-1"))[:_MAX_RTF_BYTES]
    finding.links += _HYPERLINK.findall(source)
    # A character outside the BMP is written as two surrogates.
    text = rtf_to_text(source, errors="ignore")
    finding.texts.append(text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore"))
