"""A PDF's text and links, and the QR codes on its first page. This build of PDFium has no JavaScript."""

import contextlib
import ctypes
import re
from collections.abc import Iterator

import pypdfium2
import pypdfium2.raw as pdfium

from spamd.mail.attachments.finding import FileFinding
from spamd.mail.attachments.formats.file import PAUSE, File
from spamd.mail.attachments.formats.pictures import read_codes

MAX_PAGES = 10
_DRAWN_SIDE = 1400  # pixels: A4 at 120 to the inch
_MAX_ADDRESS_BYTES = 4096
_MOST_OBJECTS = 500  # to look at more would cost as much as drawing them
_FEWEST_SEGMENTS = 100  # the smallest code has more corners, however it is drawn
_MARGIN = 12  # points
_BLOCKS = re.compile("[\u2580-\u25ff\u2800-\u28ff\u2b1b\u2b1c\ue000-\uf8ff\U0001f7e5-\U0001f7eb]{3}")


def read_pdf(file: File, finding: FileFinding) -> Iterator[File]:
    try:
        document = pypdfium2.PdfDocument(file.data)
    except pypdfium2.PdfiumError:
        if pdfium.FPDF_GetLastError() != pdfium.FPDF_ERR_PASSWORD:
            raise
        finding.signs.add("encrypted-document")
        return
    first, first_text = None, ""
    damage = contextlib.suppress(pypdfium2.PdfiumError)  # a viewer shows the rest
    for number in range(min(len(document), MAX_PAGES)):
        with damage:
            page = document[number]
            finding.texts.append(page.get_textpage().get_text_bounded().strip())
            finding.links += _links(document, page)
            if first is None:
                first, first_text = page, finding.texts[-1]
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
    if margins := _margins(first, first_text):
        scale = _DRAWN_SIDE / max(first.get_size())
        read_codes(first.render(scale, crop=margins, grayscale=True).to_pil(), finding)


def _margins(page: pypdfium2.PdfPage, text: str) -> tuple[float, float, float, float] | None:
    """Around all that could be a code: left, bottom, right and top. None if there is only text and rules."""
    count = pdfium.FPDFPage_CountObjects(page)
    has_stamps = pdfium.FPDFPage_GetAnnotCount(page) > sum(1 for _ in _link_areas(page))
    if count > _MOST_OBJECTS or has_stamps or page.get_rotation() or _BLOCKS.search(text):
        return 0, 0, 0, 0
    paths, drawn = [], []
    for each in (pdfium.FPDFPage_GetObject(page, number) for number in range(count)):
        if (kind := pdfium.FPDFPageObj_GetType(each)) == pdfium.FPDF_PAGEOBJ_PATH:
            paths.append(each)
        elif kind != pdfium.FPDF_PAGEOBJ_TEXT:
            drawn.append(each)
    if sum(map(pdfium.FPDFPath_CountSegments, paths)) >= _FEWEST_SEGMENTS:
        drawn += paths
    if not drawn:
        return None
    lefts, bottoms, rights, tops = zip(
        *(pypdfium2.PdfObject(x, page).get_bounds() for x in drawn), strict=True
    )
    left, bottom, right, top = page.get_bbox()
    gaps = min(lefts) - left, min(bottoms) - bottom, right - max(rights), top - max(tops)
    left, bottom, right, top = (max(0, gap - _MARGIN) for gap in gaps)
    width, height = page.get_size()
    is_on_page = min(width - left - right, height - bottom - top) >= _MARGIN
    return (left, bottom, right, top) if is_on_page else (0, 0, 0, 0)


def _link_areas(page: pypdfium2.PdfPage) -> Iterator[pdfium.FPDF_LINK]:
    position, link = ctypes.c_int(0), pdfium.FPDF_LINK()
    while pdfium.FPDFLink_Enumerate(page, position, link):
        yield link


def _links(document: pypdfium2.PdfDocument, page: pypdfium2.PdfPage) -> Iterator[str]:
    address = ctypes.create_string_buffer(_MAX_ADDRESS_BYTES)
    for link in _link_areas(page):
        size = pdfium.FPDFAction_GetURIPath(document, pdfium.FPDFLink_GetAction(link), address, len(address))
        if 0 < size <= len(address):
            yield address.value.decode(errors="ignore")
