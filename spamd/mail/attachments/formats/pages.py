"""HTML and SVG, which a browser opens with scripts on."""

import re
from collections.abc import Iterator

from spamd.mail.attachments.finding import ENOUGH_TEXT, FileFinding
from spamd.mail.attachments.formats.file import PAUSE, File
from spamd.mail.attachments.formats.pictures import read_rectangles
from spamd.mail.body import source_of
from spamd.mail.html.page import ENOUGH_SHOWN, read_html
from spamd.mail.mime.parts import Part
from spamd.mail.text.charsets import from_base64, to_utf8
from spamd.mail.text.links import links_in
from spamd.mail.text.visible import unescape

_LITTLE_TEXT = 200
_ARTICLE_TEXT = 1200  # a page that shows more has a purpose besides its login box and its scripts
_LIBRARY_BYTES = 20_000  # so much code, apart from its data, does everything somewhere

_SCRIPT = re.compile(rb"(?is)<(?:\w+:)?script\b[^>]*+>(.*?)(?:</(?:\w+:)?script|\Z)")
_AT_LOAD = re.compile(rb"(?i)[\s/\"']on(?:load|error|begin|pageshow)\s*+=\s*+(\"[^\"]*+|'[^']*+|[^\s>]++)")
_PASSWORD = re.compile(rb"(?i)<input\b[^<>]{0,1000}?\btype\s*+=\s*+\\?[\"']?password")
_REFRESH = re.compile(
    rb"(?i)<meta\b(?=[^<>]{0,500}?refresh)[^<>]{0,500}?url\s*+=\s*+['\"]?(http[^\s\"'<>]++)"
)
_DATA = re.compile(rb"[\w+/=%\\,]{200,}+")
_DECODES = re.compile(
    rb"\batob\b|fromCharCode|(?:%[0-9a-fA-F]{2}){12}|(?:\\x[0-9a-fA-F]{2}){12}|\b_0x[0-9a-f]{4}"
)
_LEAVES = re.compile(
    rb"\blocation(?:\.href)?\s*+=(?!=)|\blocation\s*+(?:\.replace|\.assign|\[)|\bwindow\.open\b"
)
_RUNS = re.compile(
    rb"\beval\b|\bFunction\s*+\(|\bdocument\.write|createObjectURL|msSaveOrOpenBlob|\b(?:window|document)\["
)
_RUNS_DECODED = re.compile(
    rb"(?:%b|%b)[^;]{0,40}?(?:%b)" % (_LEAVES.pattern, _RUNS.pattern, _DECODES.pattern)
)
_EMBEDDED = re.compile(rb"data:(?:image|text|application)/[\w.+-]++;base64,([\w+/=\s]{100,}+)")
_SVG_BREAKS = re.compile(rb"</text>|<tspan\b(?=[^<>]{0,300}?\sd?y=)[^<>]*+>")


def read_page(file: File, finding: FileFinding) -> Iterator[File]:
    data = file.data
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        data = to_utf8(data[2:], b"utf-16le" if data[0] == 0xFF else b"utf-16be")
    shown = _SVG_BREAKS.sub(b"<br>", _EMBEDDED.sub(b"", _SCRIPT.sub(b"", data)))
    shown = shown.replace(b"<![CDATA[", b"").replace(b"]]>", b"")
    source = source_of(shown, Part(b"text/html", file.charset, end=len(shown)), 1, set())
    page = read_html(source, ENOUGH_TEXT, finding.signs)
    targets = _REFRESH.findall(data)
    finding.texts.append(page.text.decode(errors="ignore"))
    finding.links += (link.decode(errors="ignore") for link in (*page.links, *targets))
    length = len(page.text)
    if ENOUGH_SHOWN <= length < _ARTICLE_TEXT:  # it may be that of the page's ends alone
        length = len(read_html(source, ENOUGH_TEXT, set(), whole=True).text)
    if _PASSWORD.search(data):
        finding.signs |= {"password-form", "login-page"} if length < _ARTICLE_TEXT else {"password-form"}
    if targets and length < _LITTLE_TEXT:
        finding.signs.add("disguised-page")
    for script in (*_SCRIPT.findall(data), *map(unescape, _AT_LOAD.findall(data))):
        _note_script(_DATA.sub(lambda run: run[0][:100], script), length, finding)
    yield PAUSE
    read_rectangles(data, finding)
    yield from (File(from_base64(embedded[1])) for embedded in _EMBEDDED.finditer(data))


def _note_script(code: bytes, text_length: int, finding: FileFinding) -> None:
    """A page is disguised if what its reader ends up seeing is not in it, or only in encoded form."""
    finding.signs.add("attached-script")
    if is_blank := text_length < _LITTLE_TEXT:
        finding.signs.add("script-only")
    if len(code) > _LIBRARY_BYTES and b"_0x" not in code[:200]:
        return
    decodes, leaves, runs = (pattern.search(code) for pattern in (_DECODES, _LEAVES, _RUNS))
    hides = decodes and (leaves or runs) and (text_length < _ARTICLE_TEXT or _RUNS_DECODED.search(code))
    if hides or (is_blank and (decodes or leaves)):
        finding.signs.add("disguised-page")
        finding.links += map(bytes.decode, links_in(code))
