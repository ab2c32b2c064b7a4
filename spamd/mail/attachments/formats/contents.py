"""Any file to its parser, and the files inside it to theirs."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from spamd.mail.attachments.finding import Finding
from spamd.mail.attachments.formats import archives, calendars, messages, old_office, pages, pdf, pictures
from spamd.mail.attachments.formats.file import File
from spamd.mail.attachments.kinds import HEAD_BYTES, Kind, kind_of, signs_of_file

MAX_DEPTH = 3
MAX_INNER_FILES = 12  # of each file

_PARSERS: dict[Kind, Callable[[File, Finding], Iterable[File] | None]] = {
    Kind.PROGRAM: lambda file, finding: None,
    Kind.PICTURE: pictures.read_picture,
    Kind.ZIP: archives.read_zip,
    Kind.OLE: old_office.read_ole,
    Kind.RAR: archives.read_rar,
    Kind.SEVEN_ZIP: archives.read_seven_zip,
    Kind.PACKED: archives.read_packed,
    Kind.TAR: archives.read_tar,
    Kind.DISC: archives.read_disc,
    Kind.RTF: old_office.read_rtf,
    Kind.TNEF: messages.read_tnef,
    Kind.CALENDAR: calendars.read_calendar,
    Kind.PDF: pdf.read_pdf,
    Kind.PAGE: pages.read_page,
    Kind.MESSAGE: messages.read_message,
}


def read_file(file: File, kind: Kind, finding: Finding, depth: int = 0) -> Iterator[None]:
    """Yields before each inner file, when the finding is worth saving. A damaged one costs only itself."""
    for inner in islice(_PARSERS[kind](file, finding) or (), MAX_INNER_FILES):
        inner_kind = kind_of(inner.data[:HEAD_BYTES], inner.name)
        # A script is nothing special among an archive's files, and `archives` judges those together.
        finding.signs |= signs_of_file(inner.name, inner_kind) - {"program"}
        yield
        if inner_kind is not None and depth < MAX_DEPTH:
            with contextlib.suppress(Exception):
                yield from read_file(inner, inner_kind, finding, depth + 1)
