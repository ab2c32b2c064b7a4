"""A PDF's text and links, and its first page as a picture. This build of PDFium has no JavaScript."""

import contextlib
import ctypes
from collections.abc import Iterator

import pypdfium2
import pypdfium2.raw as pdfium

from spamd.mail.attachments.finding import FileFinding
from spamd.mail.attachments.formats.file import PAUSE, File
from spamd.mail.attachments.formats.pictures import read_codes

MAX_PAGES = 10
_DRAWN_SIDE = 1400  # pixels: A4 at 120 to the inch
_MAX_ADDRESS_BYTES = 4096


def read_pdf(file: File, finding: FileFinding) -> Iterator[File]:
    try:
        document = pypdfium2.PdfDocument(file.data)
    except pypdfium2.PdfiumError:
        if pdfium.FPDF_GetLastError() != pdfium.FPDF_ERR_PASSWORD:
            raise
        finding.signs.add("encrypted-document")
        return
    first = None
    damage = contextlib.suppress(pypdfium2.PdfiumError)  # a viewer shows the rest
    for number in range(min(len(document), MAX_PAGES)):
        with damage:
            page = document[number]
            finding.texts.append(page.get_textpage().get_text_bounded().strip())
            finding.links += _links(document, page)
            if first is None:
                first = page
                yield PAUSE
        if finding.has_enough_text:
            break
    for number in range(min(document.count_attachments(), 3)):
        with damage:
            attached = document.get_attachment(number)
            yield File(bytes(attached.get_data()), attached.get_name())
    yield PAUSE
    if first is None:
        raise ValueError("no page can be read")
    read_codes(first.render(_DRAWN_SIDE / max(first.get_size()), grayscale=True).to_pil(), finding)


def _links(document: pypdfium2.PdfDocument, page: pypdfium2.PdfPage) -> Iterator[str]:
    position, link = ctypes.c_int(0), pdfium.FPDF_LINK()
    address = ctypes.create_string_buffer(_MAX_ADDRESS_BYTES)
    while pdfium.FPDFLink_Enumerate(page, position, link):
        size = pdfium.FPDFAction_GetURIPath(document, pdfium.FPDFLink_GetAction(link), address, len(address))
        if 0 < size <= len(address):
            yield address.value.decode(errors="ignore")
