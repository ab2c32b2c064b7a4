"""Office Open XML (ECMA-376) and OpenDocument. Tags are stripped, so no entity is ever expanded."""

import html
import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from zipfile import ZipFile

from spamd.mail.attachments.finding import ENOUGH_TEXT, FileFinding
from spamd.mail.attachments.formats.file import MAX_INNER_BYTES, File

_MAX_PARTS = 20
_MAX_XML_BYTES = 1 << 20

# ECMA-376 part 2: a part's name has no letter case, and its XML is in UTF-8 or UTF-16.
_MAIN = re.compile(r"(?i)word/document\d*\.xml|xl/workbook\.(?:xml|bin)|ppt/presentation\.xml|content\.xml")
_WITH_TEXT = re.compile(
    r"(?i)(?:word/document|xl/sharedStrings|xl/worksheets/sheet|ppt/slides/slide|content)\d*\.xml"
)
_WITH_MORE_TEXT = re.compile(r"(?i)(?:word/(?:header|footer|footnotes)|xl/drawings/drawing)\d*\.xml")
_MACROS = re.compile(r"(?i).*vbaProject\.bin|xl/macrosheets/.+|(?:Basic|Scripts)/.+/(?!script-l[bc]\.xml).+")
_INNER = re.compile(r"(?i)\w+/(?:media|embeddings)/.+|Pictures/.+|word/[^/]+\.(?:html?|mht|rtf)")
_TARGET = re.compile(
    r"""(?:\bTarget\s*+=\s*+|xlink:href=|HYPERLINK[ (]*+)(?:["']|&quot;)"""
    r"""((?i:https?):[^"'<]+?)(?:["']|&quot;)"""
)
_LITERAL = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.DOTALL)
_AT_START = dict.fromkeys(("br", "cr", "line-break"), "\n") | {"tab": " ", "s": " ", "noBreakHyphen": "-"}
_AT_END = dict.fromkeys(("p", "h", "si", "is"), "\n")
# A tag, with its name less the prefix, which each writer chooses; and the text behind it.
_TAG = r"<(/?)(?:[\w.-]++:)?(%s)(?![\w.:-])[^<>]*+>?([^<]*+)"
_ANY_TAG = re.compile(_TAG % r"[\w.-]*+")
_OFFICE_TAG = re.compile(_TAG % "|".join(("t", *_AT_START, *_AT_END)))


def is_document(archive: ZipFile) -> bool:
    names = archive.namelist()
    return bool({"[content_types].xml", "mimetype"} & {*map(str.lower, names)}) and any(
        map(_MAIN.fullmatch, names)
    )


def read_document(archive: ZipFile, finding: FileFinding) -> Iterator[File]:
    def read(name: str, limit: int) -> bytes:
        with archive.open(name) as member:
            return member.read(limit)

    names = sorted(archive.namelist(), key=lambda name: (len(name), name))  # slide2 before slide10
    if any(map(_MACROS.fullmatch, names)):
        finding.signs.add("macros")
    if "META-INF/manifest.xml" in names and b"encryption-data" in read("META-INF/manifest.xml", 1 << 16):
        finding.signs.add("encrypted-document")
        return
    for name in [*filter(_WITH_TEXT.fullmatch, names), *filter(_WITH_MORE_TEXT.fullmatch, names)][
        :_MAX_PARTS
    ]:
        if finding.has_enough_text:
            break
        source = _decoded(read(name, _MAX_XML_BYTES))
        finding.links += _targets(source)
        finding.texts += filter(None, [_text(source, is_open_document=name == "content.xml")])
    for name in [name for name in names if name.lower().endswith(".rels")][: 2 * _MAX_PARTS]:
        finding.links += _targets(_decoded(read(name, 1 << 16)))
    yield from (File(read(name, MAX_INNER_BYTES), name) for name in filter(_INNER.fullmatch, names))


def _decoded(xml: bytes) -> str:
    source = xml.decode("utf-16" if xml.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else "utf-8", "ignore")
    return _LITERAL.sub(lambda literal: html.escape(literal[1]), source)


def _targets(source: str) -> Iterator[str]:
    return map(html.unescape, _TARGET.findall(source))


def _text(source: str, is_open_document: bool) -> str:
    """Office shows only `t` elements. The others hold numbers, formulas, positions and deleted text."""
    pieces, size = [], 0
    for tag in (_ANY_TAG if is_open_document else _OFFICE_TAG).finditer(source):
        is_end, name, text = tag.groups()
        pieces.append((_AT_END if is_end else _AT_START).get(name, ""))
        if is_open_document or (name == "t" and not is_end):
            pieces.append(text)
            if (size := size + len(text.strip())) > ENOUGH_TEXT:
                break
    return "\n".join(filter(str.strip, html.unescape("".join(pieces)).split("\n")))
