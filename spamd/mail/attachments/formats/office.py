"""Office Open XML (ECMA-376) and OpenDocument. Tags are stripped, so no entity is ever expanded."""

import html
import re
from collections.abc import Iterator
from zipfile import ZipFile

from spamd.mail.attachments.finding import FileFinding
from spamd.mail.attachments.formats.file import MAX_INNER_BYTES, File

_MAX_PARTS = 20
_MAX_XML_BYTES = 1 << 20

_MAIN = re.compile(r"word/document\d*\.xml|xl/workbook\.(?:xml|bin)|ppt/presentation\.xml|content\.xml")
_WITH_TEXT = re.compile(
    r"(?:word/document\d*|xl/sharedStrings|xl/worksheets/sheet\d+|ppt/slides/slide\d+|content)\.xml"
)
_MACROS = re.compile(r"(?i).*vbaProject\.bin|xl/macrosheets/.+|(?:Basic|Scripts)/.+/(?!script-l[bc]\.xml).+")
_INNER = re.compile(r"\w+/(?:media|embeddings)/.+|Pictures/.+|word/[^/]+\.(?:html?|mht|rtf)")
_TARGET = re.compile(
    r"""(?:\bTarget=|xlink:href=|HYPERLINK[ (]*+)(?:["']|&quot;)(https?:[^"'<]+?)(?:["']|&quot;)"""
)
# Cells' numbers and formulas, page headers, field codes, deleted text, and where a drawing is placed.
_UNSHOWN = re.compile(r"<(?:v|f|odd\w++|w:instrText|w:delText|wp:posOffset|wp:align)(?: [^<>]*+)?>[^<]*+")
_LINE_END = re.compile(r"</(?:w:p|a:p|si|is|text:p|text:h)>|<(?:w:br|a:br|text:line-break)\b[^<>]*+>")
_BLANK = re.compile(r"<(?:w:tab|text:tab|text:s)\b[^<>]*+>")
_TAG = re.compile(r"<[^<>]*+>?")


def is_document(archive: ZipFile) -> bool:
    names = archive.namelist()
    return bool({"[Content_Types].xml", "mimetype"} & {*names}) and any(map(_MAIN.fullmatch, names))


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
    for name in [*filter(_WITH_TEXT.fullmatch, names)][:_MAX_PARTS]:
        if finding.has_enough_text:
            break
        source = read(name, _MAX_XML_BYTES).decode(errors="ignore")
        finding.links += map(html.unescape, _TARGET.findall(source))
        finding.texts.append(_text(source))
    for name in [name for name in names if name.endswith(".rels")][: 2 * _MAX_PARTS]:
        finding.links += map(html.unescape, _TARGET.findall(read(name, 1 << 16).decode(errors="ignore")))
    yield from (File(read(name, MAX_INNER_BYTES), name) for name in filter(_INNER.fullmatch, names))


def _text(source: str) -> str:
    spaced = _BLANK.sub(" ", _LINE_END.sub("\n", _UNSHOWN.sub("", source)))
    return "\n".join(filter(str.strip, html.unescape(_TAG.sub("", spaced)).split("\n")))
