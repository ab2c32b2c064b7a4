"""What is read of each kind of file. Those in files/ were written by real programs: see write_files.sh."""

import base64
import gzip
import io
import struct
import tarfile
import zlib

import pytest
import zxingcpp
from PIL import Image

from spamd.mail.reader import read_excerpt
from tests.rigs import forwarding, letters
from tests.rigs.attachments import (
    FORMS,
    LOGIN,
    NEUTRAL,
    PROGRAM,
    carrying,
    docx,
    page,
    pdf,
    pdf_of,
    real,
    zipped,
)

TEXT = "Claim your prize of one million today\nGrüße from the lottery office"
LINK = "https://prize.example.net/claim"
DOCUMENTS = (  # noqa: SIM905
    "letter.pdf printed.pdf letter.docx letter.doc letter.odt letter.rtf "
    "sheet.xlsx sheet.xls sheet.ods slides.pptx slides.odp slides.ppt.gz"
).split()
DISGUISED = {"disguised-program", "double-extension", "program"}
PACKED = DISGUISED | {"packed-program"}
PROSE = b"<p>" + b"The figures for the quarter are in the table below. " * 8


def unpacked(name):
    return gzip.decompress(real(name)) if name.endswith(".gz") else real(name)


def signs(excerpt):
    return {sign for file in excerpt.files for sign in file.signs}


@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_document_gives_its_text_and_links_whatever_it_is_called(read, name):
    excerpt = read(carrying({"file": unpacked(name)}))
    assert (excerpt.texts, excerpt.links, signs(excerpt)) == ([NEUTRAL, TEXT], (LINK,), set())


@pytest.mark.parametrize("form", FORMS)
def test_any_text_comes_back_word_for_word(read, form):
    text = f"{letters.PITCH}\nGrüße & <more>, at 5 €"
    excerpt = read(carrying({"file": FORMS[form](text)}))
    assert excerpt.texts[1].split() == text.split() and excerpt.links == ("http://prizes.example.net/claim",)


WORD = "<w:p><w:r><w:t>Claim your</w:t><w:cr/><w:t>prize</w:t></w:r></w:p>"
OFFICE_PARTS = {
    "another prefix": {
        "xl/sharedStrings.xml": "<x:si><x:t>Claim your</x:t></x:si><x:si><x:t>prize</x:t></x:si>"
    },
    "a text box": {"xl/drawings/drawing1.xml": "<xdr:col>7</xdr:col>" + WORD.replace("w:", "a:")},
    "a page header": {"word/header1.xml": WORD},
    "UTF-16": {"word/document.xml": WORD.encode("utf-16")},
    "CDATA": {"word/document.xml": WORD.replace("prize", "<![CDATA[prize]]>")},
    "capitals": {"Word/Document.xml": WORD},
    "deleted text": {
        "word/document.xml": WORD + "<w:delText>Minutes</w:delText><w:instrText>PAGE</w:instrText>"
    },
}


@pytest.mark.parametrize("form", OFFICE_PARTS)
def test_an_office_file_is_read_in_each_form_that_its_standard_allows(read, form):
    file = zipped({"[Content_Types].xml": "", "xl/workbook.xml": ""} | OFFICE_PARTS[form])
    assert read(carrying({"file": file})).texts[1] == "Claim your\nprize"


@pytest.mark.parametrize("lost", [4, 6])
def test_a_pdf_is_read_past_a_damaged_page(read, lost):
    file = pdf("Line\n" * 120 + "Claim your prize").replace(b"\n%d 0 obj" % lost, b"\n99 0 obj")
    assert read(carrying({"file": file})).texts[1].endswith("Claim your prize")


def test_a_page_is_read_behind_a_long_body_and_in_utf16(read):
    body = "A long covering note. " * 30
    assert read(carrying({"a.html": page(TEXT)}, body, kind="text/html")).texts[1] == TEXT
    assert read(carrying({"a": page(TEXT).decode().encode("utf-16")})).texts[1] == TEXT


def test_an_attached_page_is_not_also_read_as_the_body(read):
    assert read(carrying({"a.html": page(TEXT)}, kind="text/html")).texts == [NEUTRAL, TEXT]


@pytest.mark.parametrize("name", ["code.png", "code.pdf", "code.docx", "code.svg.gz"])
def test_a_qr_code_gives_its_address(read, name):
    excerpt = read(carrying({"file": unpacked(name)}))
    assert (excerpt.text, excerpt.links, signs(excerpt)) == (NEUTRAL, (LINK,), {"qr-code"})


@pytest.mark.parametrize("form", ["JPEG", "GIF", "BMP", "WEBP", "TIFF"])
def test_a_qr_code_is_found_within_a_larger_picture(read, form):
    picture = Image.new("RGB", (900, 600), "lightblue")
    picture.paste(Image.open(io.BytesIO(real("code.png"))).convert("RGBA").resize((222, 222)), (500, 300))
    picture.save(data := io.BytesIO(), form)
    assert read(carrying({"scan": data.getvalue()})).links == (LINK,)


def code_in_pdf(form, x, y):
    """Drawn 90 points wide, on a page that also has text and a rule."""
    code = zxingcpp.create_barcode(LINK, zxingcpp.BarcodeFormat.QRCode).to_image(add_quiet_zones=False)
    side, pixels = code.shape[0], bytes(code)
    squares = b" ".join(
        b"%d %d 1 1 re" % (at % side, side - at // side) for at, x in enumerate(pixels) if not x
    )
    drawing = {
        "squares": squares + b" f",
        "form": b"/X Do",
        "picture": b"%d 0 0 %d 0 0 cm BI /W %d /H %d /BPC 8 /CS /G ID %b EI" % (*[side] * 4, pixels),
    }[form]
    placed = b"q %f 0 0 %f %d %d cm %b Q" % (90 / side, 90 / side, x, y, drawing)
    return pdf_of([b"BT /F 9 Tf 200 500 Td (Scan it) Tj ET 200 490 300 1 re f " + placed], squares + b" f")


@pytest.mark.parametrize("form", ["squares", "form", "picture"])
@pytest.mark.parametrize("place", [(70, 70), (480, 730)])
@pytest.mark.parametrize("entry", [b"", b"/Rotate 90", b"/CropBox[50 50 590 840]"])
def test_a_qr_code_is_found_wherever_and_however_a_pdf_draws_it(read, form, place, entry):
    document = code_in_pdf(form, *place).replace(b"/MediaBox", entry + b"/MediaBox")
    assert read(carrying({"a.pdf": document})).links == (LINK,)


def test_a_qr_code_s_address_needs_no_scheme(read):
    assert read(carrying({"file": real("bare.png")})).links == ("http://prize.example.net/claim",)


def test_a_qr_code_is_found_within_a_page(read):
    source = b'<html><img src="data:image/png;base64,%b">' % base64.b64encode(real("code.png"))
    assert read(carrying({"a.html": source})).links == (LINK,)


@pytest.mark.parametrize(
    "files",
    [{"wifi.png": real("wifi.png")}, {"broken.png": real("code.png")[:90]}, {"a.diff": b"--- a\n+++ b\n"}],
)
def test_other_files_leave_the_excerpt_as_it_is_without_them_being_opened(read, files):
    assert read(raw := carrying(files)) == read_excerpt(raw)


def test_files_are_found_inside_archives_and_messages(read):
    inner = carrying({"a.pdf": pdf(TEXT)})
    properties = forwarding.outlook_properties(letters.letter("Prize", TEXT))
    wrapped = (
        zipped({"a.pdf": pdf(TEXT)}),
        gzip.compress(tar({"a.pdf": pdf(TEXT)})),
        inner,
        forwarding.msg_file(properties),
        forwarding.winmail_dat(properties, file=pdf(TEXT)),
    )
    for raw in (*(carrying({"file": data}) for data in wrapped), letters.attached(inner)):
        assert TEXT in read(raw).text


def tar(files):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return data.getvalue()


def rar(name, flags=0):
    """RAR 4, with one empty file."""

    def block(kind, flags, fields):
        rest = struct.pack("<BHH", kind, flags, 7 + len(fields)) + fields
        return struct.pack("<H", zlib.crc32(rest) & 0xFFFF) + rest

    file = struct.pack("<IIBIIBBHI", 0, 0, 2, 0, 0x5E220000, 20, 0x30, len(name), 0x20) + name
    return b"Rar!\x1a\x07\0" + block(0x73, 0, bytes(6)) + block(0x74, 0x8000 | flags, file)


@pytest.mark.parametrize(
    "data",
    [
        zipped({"Invoice.pdf.exe": b""}),
        tar({"Invoice.pdf.exe": b""}),
        rar(b"Invoice.pdf.exe"),
        real("packed.7z"),
        unpacked("disc.iso.gz"),
    ],
    ids=["zip", "tar", "rar", "7z", "iso"],
)
def test_an_archive_gives_the_names_in_it(read, data):
    excerpt = read(carrying({"file": data}))
    assert "Invoice.pdf.exe" in excerpt.texts[1].split() and signs(excerpt) == PACKED


SCRIPT = {"attached-script"}
BLANK = SCRIPT | {"script-only"}
SIGNS = [
    ("setup.exe", PROGRAM, {"program"}),
    ("run.vbs", b"' nothing", {"program"}),
    ("example.com", b"$ORIGIN example.com.", set()),
    ("notes.txt", b"MZ is short for Mozambique.", set()),
    ("Invoice.pdf", PROGRAM, {"program", "disguised-program", "misnamed-attachment"}),
    ("Invoice.PDF      .scr", PROGRAM, DISGUISED),
    ("Invoice\u202efdp.js", b"//", DISGUISED),
    ("Invoice.pdf", page("Hello"), {"misnamed-attachment"}),
    ("Invoice.pdf.html", page("Hello"), {"double-extension"}),
    ("export.xls", page("Hello"), set()),
    ("a.zip", zipped({"Invoice.pdf": PROGRAM}), {"disguised-program", "misnamed-attachment"}),
    ("a.zip", zipped({"order.js": b"//"}), {"program", "packed-program"}),
    ("layers.scr", b"-LAYER M walls", {"program"}),
    ("kit.zip", zipped(dict.fromkeys(("a.dll", "b.dll", "scan.exe", "help.hta"), b"")), set()),
    ("site.zip", zipped({"index.html": PROSE, "app.js": b"//"}), set()),
    ("source.zip", zipped(dict.fromkeys(("a.c", "b.c", "build.bat", "jquery.csv.js"), b"")), set()),
    ("a.zip", real("locked.zip"), PACKED | {"encrypted-archive"}),
    ("a.7z", real("locked.7z"), {"encrypted-archive"}),
    ("a.rar", rar(b"a.txt", flags=4), {"encrypted-archive"}),
    ("a.pdf", real("locked.pdf"), {"encrypted-document"}),
    ("a.pdf", b"%PDF-1.7\nand no more", {"unreadable-attachment"}),
    ("a.docm", docx("Hello", **{"word/vbaProject.bin": b""}), {"macros"}),
    ("a.html", LOGIN, {"password-form", "login-page"}),
    ("saved.html", PROSE * 4 + LOGIN, {"password-form"}),
    ("a.html", PROSE * 4 + b"<script>document.write(atob('PHA+'))</script>", SCRIPT | {"disguised-page"}),
    ("a.html", b"<script>location=atob('aHR0cA==')</script>", BLANK | {"disguised-page"}),
    ("a.html", PROSE + b"<script>document.write(atob('PHA+'))</script>", SCRIPT | {"disguised-page"}),
    ("a.html", b'<meta http-equiv=refresh content="0; url=https://example.net/">', {"disguised-page"}),
    ("a.svg", b"<svg onload=\"location.href='https://example.net'\"/>", BLANK | {"disguised-page"}),
    ("a.svg", b"<svg><script><![CDATA[eval(atob('MQ=='))]]></script></svg>", BLANK | {"disguised-page"}),
    ("report.html", PROSE + b"<script>function fold(row) { row.hidden = true }</script>", SCRIPT),
    ("chart.html", b"<div></div><script>" + b"f(atob(a)); location.href = b; " * 900 + b"</script>", BLANK),
    ("logo.svg", b'<svg xmlns="http://www.w3.org/2000/svg"><circle r="4"/></svg>', set()),
]


@pytest.mark.parametrize(("name", "data", "expected"), SIGNS, ids=[ascii(x[0]) for x in SIGNS])
def test_signs(read, name, data, expected):
    excerpt = read(carrying({name: data}))
    assert signs(excerpt) == expected <= set(excerpt.signs)


def test_a_program_is_noticed_behind_more_files_than_are_opened(read):
    files = {f"{n}.pdf": PROGRAM if n == 10 else pdf("Hello") for n in range(20)}
    assert "disguised-program" in read(carrying(files)).signs


def test_body_and_files_share_the_room_that_a_body_has(read):
    def long(word):
        return "\n".join(f"{word} http://{word}{n}.example.net/" for n in range(400))

    files = {"a.pdf": pdf(long("first")), "b.pdf": pdf(TEXT), "c.docx": docx(long("third"))}
    excerpt = read(carrying(files, long("body")))
    assert [x.split()[0] for x in excerpt.texts] == ["body", "first", "Claim", "third"]
    assert excerpt.texts[2] == TEXT and 3800 < len(excerpt.text.encode()) <= 4096
    assert [len(excerpt.body_links), *(file.links for file in excerpt.files)] == [8, 8, 0, 8]


def test_an_attached_message_is_a_file_with_its_subject_and_text(read):
    message = letters.parse(letters.letter("Fwd", NEUTRAL))
    message.add_attachment(letters.parse(carrying({"a.pdf": pdf("Inner")}, TEXT, "Prize")), filename="m.eml")
    excerpt = read(message.as_bytes())
    assert [file.name for file in excerpt.files] == ["a.pdf", "m.eml"]
    assert excerpt.texts == [NEUTRAL, "Inner", f"Prize\n{TEXT}"]
