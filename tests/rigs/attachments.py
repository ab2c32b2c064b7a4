"""Any text as a file of each format, files that cost a parser dearly, and messages that carry files."""

import html
import io
import textwrap
import zipfile
import zlib
from pathlib import Path

from tests.rigs import letters

REAL = Path(__file__).parents[1] / "mail/attachments/files"
NEUTRAL = "Please see the attached file."
PROGRAM = b"MZ\x90\0" + bytes(60) + b"This is only the start of a header."
LOGIN = b'<html><h1>Sign in to view the document</h1><form><input name=u><input type="password"></form>'


def real(name):
    return (REAL / name).read_bytes()


def carrying(files, text=NEUTRAL, subject="Document", kind="application/octet-stream", **fields):
    """`files` maps names to contents."""
    return with_attached(letters.letter(subject, text, **fields), files, kind)


def with_attached(raw, files, kind="application/octet-stream"):
    message = letters.parse(raw)
    for name, data in files.items():
        message.add_attachment(data, *kind.split("/"), filename=name)
    return message.as_bytes().replace(b"\n", b"\r\n")


def _lines(text):
    return [piece for line in text.splitlines() for piece in textwrap.wrap(line, 90, break_long_words=False)]


def pdf_of(contents, form=b""):
    """A page for each content stream. Readers rebuild the missing cross-reference table."""

    def stream(data, entries=b""):
        packed = zlib.compress(data)
        return b"<<%b/Filter/FlateDecode/Length %d>>stream\n%b\nendstream" % (entries, len(packed), packed)

    font = b"/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>>>"
    resources = b"/Resources<<%b/XObject<</X 3 0 R>>>>" % font
    page = b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]%b/Contents %d 0 R>>"
    kids = b" ".join(b"%d 0 R" % (4 + 2 * n) for n in range(len(contents)))
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Count %d/Kids[%b]>>" % (len(contents), kids),
        stream(form, b"/Subtype/Form/BBox[0 0 595 842]"),
    ]
    for content in contents:
        objects += page % (resources, len(objects) + 2), stream(content)
    body = b"".join(b"%d 0 obj\n%b\nendobj\n" % pair for pair in enumerate(objects, 1))
    return b"%PDF-1.4\n" + body + b"trailer<</Root 1 0 R>>\n%%EOF\n"


def _page(lines):
    shown = (b"<%b>'" % line.encode("cp1252", "ignore").hex().encode() for line in lines)
    return b"BT /F 9 Tf 12 TL 30 810 Td %b ET" % b" ".join(shown)


def pdf(text):
    lines = _lines(text)
    return pdf_of([_page(lines[at : at + 60]) for at in range(0, len(lines) or 1, 60)])


def page(text):
    return f"<html><body><p>{'<br>'.join(map(html.escape, text.splitlines()))}</body></html>".encode()


def svg(text):
    lines = (f'<text x="9" y="{20 * n}">{html.escape(line)}</text>' for n, line in enumerate(_lines(text), 1))
    return f'<svg xmlns="http://www.w3.org/2000/svg">{"".join(lines)}</svg>'.encode()


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return data.getvalue()


def docx(text, **more):
    """LibreOffice's file, with another text."""
    with zipfile.ZipFile(REAL / "code.docx") as archive:
        files = {name: archive.read(name) for name in archive.namelist() if "media/" not in name}
    head = files["word/document.xml"].decode().partition("<w:body>")[0]
    body = "".join(f"<w:p><w:r><w:t>{html.escape(line)}</w:t></w:r></w:p>" for line in text.splitlines())
    return zipped(files | {"word/document.xml": f"{head}<w:body>{body}</w:body></w:document>"} | more)


def invitation(text):
    line = b"DESCRIPTION:" + text.replace("\\", "\\\\").replace(",", "\\,").replace("\n", "\\n").encode()
    folded = b"\r\n ".join(line[at : at + 74] for at in range(0, len(line), 74))
    event = b"BEGIN:VEVENT\r\nDTSTART:20270111T090000Z\r\n%b\r\nEND:VEVENT\r\n" % folded
    return b"BEGIN:VCALENDAR\r\nVERSION:2.0\r\nMETHOD:REQUEST\r\n%bEND:VCALENDAR\r\n" % event


FORMS = {
    "pdf": pdf,
    "html": page,
    "svg": svg,
    "docx": docx,
    "ics": invitation,
    "eml": lambda text: letters.letter("", text),
}


def slow_pdf():
    """It draws one form of many strokes many times over."""
    return pdf_of([b"/X Do " * 20_000], b"0 0 m 595 842 l S " * 20_000)


def long_pdf():
    return pdf_of([_page([f"Page {n} of a very long report"] * 60) for n in range(2000)])


def zip_bomb():
    """200 MB of text that a document says it shows, in an archive in an archive."""
    return zipped({"inner.zip": zipped({"report.docx": docx("", **{"word/document.xml": b"<a" * 10**8})})})


COSTLY = {"slow.pdf": slow_pdf, "long.pdf": long_pdf, "bomb.zip": zip_bomb}
