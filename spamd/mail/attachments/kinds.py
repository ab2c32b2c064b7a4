"""What a file is, by its first bytes, and whether its name says otherwise."""

import enum
import re

HEAD_BYTES = 1100  # PDF readers look for the header in the first 1,024


class FileKind(enum.StrEnum):
    PROGRAM = enum.auto()
    PICTURE = enum.auto()
    ZIP = enum.auto()  # which includes today's Office and OpenDocument files
    OLE = enum.auto()  # Office before 2007, and Outlook's .msg
    RAR = enum.auto()
    SEVEN_ZIP = enum.auto()
    PACKED = enum.auto()  # one file under gzip, bzip2 or xz
    TAR = enum.auto()
    DISC = enum.auto()
    RTF = enum.auto()
    TNEF = enum.auto()
    CALENDAR = enum.auto()
    PDF = enum.auto()
    PAGE = enum.auto()  # HTML or SVG
    MESSAGE = enum.auto()


_STARTS = {
    # Windows, ELF, Mach-O, and a Windows shortcut. Text that starts with "MZ" has no control bytes.
    FileKind.PROGRAM: rb"MZ.{0,62}[\0-\x08\x0e-\x1a]|\x7fELF|[\xce\xcf]\xfa\xed\xfe|L\0\0\0\x01\x14\x02\0",
    FileKind.PICTURE: rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|BM....\0\0\0\0|II\*\0|MM\0\*",
    FileKind.ZIP: rb"PK\x03\x04",
    FileKind.OLE: rb"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",
    FileKind.RAR: rb"Rar!\x1a\x07",
    FileKind.SEVEN_ZIP: rb"7z\xbc\xaf\x27\x1c",
    FileKind.PACKED: rb"\x1f\x8b\x08|BZh\d1AY|\xfd7zXZ\0",
    FileKind.TAR: rb".{257}ustar[\0 ]",
    FileKind.RTF: rb"\{\\rt",
    FileKind.TNEF: rb"\x78\x9f\x3e\x22",
    FileKind.CALENDAR: rb"(?:\xef\xbb\xbf)?\s*+(?i:BEGIN:VCALENDAR)",
    FileKind.PDF: rb"\s*+%PDF-",
}
_START = re.compile(b"|".join(b"(?P<%b>%b)" % (x.encode(), start) for x, start in _STARTS.items()), re.DOTALL)
_PAGE = re.compile(
    rb"(?i)(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?\s*+(?:<\?xml[^>]*+>\s*+)?(?:<!--.*?-->\s*+)?"
    rb"<(?:!doctype (?:html|svg)|html|head|body|script|svg|meta|iframe|form|div|table|style|title|h1|p|a)"
    rb"[\s>]",
    re.DOTALL,
)
_MAIL_FIELD = re.compile(rb"(?im)^(received|return-path|message-id|mime-version|from|to|subject|date):")
_FIRST_FIELD = re.compile(rb"[\w-]++:")

_PAGES = frozenset({"html", "htm", "shtml", "xhtml", "svg", "hta"})
_PROGRAMS = frozenset(
    "exe scr pif com cpl msi bat cmd js jse vbs vbe wsf ps1 jar lnk hta chm xll".split()  # noqa: SIM905
)
_OFFICE = {
    FileKind.ZIP,
    FileKind.OLE,
    FileKind.RTF,
    FileKind.PAGE,
    FileKind.MESSAGE,
}  # Office opens each under any of its names
# The extensions that people take for harmless, and what may be behind each.
_HARMLESS: dict[str, set[FileKind]] = {
    "pdf": {FileKind.PDF},
    **{x: {FileKind.PICTURE} for x in ("jpg", "jpeg", "png", "gif", "bmp", "tif", "tiff", "webp")},
    **dict.fromkeys(("doc", "docx", "xls", "xlsx", "ppt", "pptx", "odt", "ods", "odp", "rtf"), _OFFICE),
    **{x: {FileKind.PAGE, FileKind.MESSAGE, FileKind.CALENDAR} for x in ("txt", "csv")},
    **{x: set() for x in ("mp3", "mp4", "wav", "avi", "mov")},
    **{x: {FileKind.ZIP, FileKind.RAR, FileKind.SEVEN_ZIP} for x in ("zip", "rar", "7z")},
}
_HARMLESS_TYPES = (b"application/pdf", b"application/msword", b"image/", b"audio/", b"video/")
_NO_SOFTWARE = frozenset({"scr", "pif", "jse", "vbe", "hta"})  # nobody hands out a program in these forms
_HAND_WRITTEN = frozenset({"js", "ps1", "bat", "cmd"})  # "scan.ps1" is what it says
_PAPERS = (
    "invoice|receipt|payment|remittance|statement|order|purchase|quotation|quote|rfq|po|swift|shipping|"
    "shipment|delivery|contract|document|doc|scan|fax|voicemail|photo|img|resume|cv|pdf|rechnung|bestellung|"
    "mahnung|facture|commande|factura|pedido|fattura|ordine|faktura|factuur|счет|счёт|发票|订单|請求書|注文書"
)
_OF_PAPERS = re.compile("..?|new|your|the|copy|advice|details|overdue|unpaid|scanned|bank|confirmation|slip")
_PAPER_WORD = re.compile(f"(?:{_PAPERS})s?")
_LETTERS = re.compile(r"[^\W\d_]++")
_RIGHT_TO_LEFT = "\u202e"  # shows "invoice<RLO>fdp.exe" as "invoiceexe.pdf"


def kind_of(head: bytes, name: str, declared: bytes = b"") -> FileKind | None:
    """The name and the declared type count only for formats that can start with anything."""
    if start := _START.match(head):
        return FileKind(start.lastgroup or "")
    extension = _extensions(name)[-1]
    if extension in _PAGES or declared in (b"text/html", b"image/svg+xml"):
        return FileKind.PAGE
    if _PAGE.match(head.replace(b"\0", b"")):  # without the NULs of UTF-16
        return FileKind.PAGE
    if b"%PDF-" in head and (extension == "pdf" or not declared.startswith(b"text/")):
        return FileKind.PDF
    if extension in ("iso", "img") or head.startswith(bytes(1024)):
        return FileKind.DISC
    if extension in ("eml", "mht", "mhtml") or declared in (b"message/rfc822", b"message/global"):
        return FileKind.MESSAGE
    if declared.startswith(b"application/") and _FIRST_FIELD.match(head):
        return FileKind.MESSAGE if len(set(_MAIL_FIELD.findall(head))) > 1 else None
    return None


def signs_of_file(name: str, kind: FileKind | None, declared: bytes = b"") -> set[str]:
    """
    >>> sorted(signs_of_file("Invoice.pdf   .exe", FileKind.PROGRAM))
    ['disguised-program', 'double-extension', 'program']
    >>> signs_of_file("jquery.min.css", None), signs_of_file("photo.jpg", FileKind.PICTURE)
    (set(), set())
    """
    *_, inner, last = _extensions(name)
    # Far more names end in ".com" for a domain than for a DOS program.
    is_program = kind is FileKind.PROGRAM or (last in _PROGRAMS and last != "com")
    is_double = (inner in _HARMLESS or _RIGHT_TO_LEFT in name) and (is_program or last in _PAGES)
    is_misnamed = kind is not None and last in _HARMLESS and kind not in _HARMLESS[last]
    is_disguised = is_double or is_misnamed or declared.startswith(_HARMLESS_TYPES)
    is_no_software = last in _NO_SOFTWARE and (last != "scr" or kind is FileKind.PROGRAM)  # or a CAD script
    facts = {
        "program": is_program,
        "double-extension": is_double,
        "misnamed-attachment": is_misnamed,
        "disguised-program": is_program and (is_disguised or is_no_software or _poses_as_paper(name)),
    }
    return {sign for sign, holds in facts.items() if holds}


def _poses_as_paper(name: str) -> bool:
    """Whether a program's name is nothing but that of a document, which is all that Windows shows of it.

    >>> [_poses_as_paper(x) for x in ("New Order 4471.exe", "InvoiceMaker.exe", "scan-tool.exe", "scan.ps1")]
    [True, False, False, False]
    """
    stem, _, extension = name.rpartition("/")[2].lower().rpartition(".")
    if extension in _HAND_WRITTEN and not any(map(str.isdigit, stem)):
        return False
    words = _LETTERS.findall(stem)
    others = [word for word in words if not _PAPER_WORD.fullmatch(word)]
    return len(others) < len(words) and all(map(_OF_PAPERS.fullmatch, others))


def _extensions(name: str) -> list[str]:
    """At least two, of which the first may be empty. Windows ignores dots and blanks at a name's end."""
    pieces = name.rpartition("/")[2].lower().rstrip(". ").split(".")[1:]
    return ["", "", *(piece.strip().strip("_") for piece in pieces)]
