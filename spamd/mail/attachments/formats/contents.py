"""Any file to its parser, and the files inside it to theirs."""

import contextlib
import pkgutil
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from spamd.mail.attachments.finding import FileFinding
from spamd.mail.attachments.formats.file import File
from spamd.mail.attachments.kinds import HEAD_BYTES, FileKind, kind_of, signs_of_file

MAX_DEPTH = 3
MAX_INNER_FILES = 12  # of each file

_PARSER_NAMES = {
    FileKind.PICTURE: "pictures:read_picture",
    FileKind.ZIP: "archives:read_zip",
    FileKind.OLE: "old_office:read_ole",
    FileKind.RAR: "archives:read_rar",
    FileKind.SEVEN_ZIP: "archives:read_seven_zip",
    FileKind.PACKED: "archives:read_packed",
    FileKind.TAR: "archives:read_tar",
    FileKind.DISC: "archives:read_disc",
    FileKind.RTF: "old_office:read_rtf",
    FileKind.TNEF: "messages:read_tnef",
    FileKind.CALENDAR: "calendars:read_calendar",
    FileKind.PDF: "pdf:read_pdf",
    FileKind.PAGE: "pages:read_page",
    FileKind.MESSAGE: "messages:read_message",
}
_SELDOM_HOLD_OTHERS = {FileKind.PROGRAM, FileKind.PICTURE, FileKind.CALENDAR, FileKind.PDF, FileKind.PAGE}
_PARSERS: dict[FileKind, Callable[[File, FileFinding], Iterable[File] | None]] = {
    FileKind.PROGRAM: lambda file, finding: None
}


def load_parsers(kind: FileKind) -> bool:
    """Those that such a file is likely to need, since all take a tenth of a second. True if any is new."""
    missing = ({kind} if kind in _SELDOM_HOLD_OTHERS else _PARSER_NAMES.keys()) - _PARSERS.keys()
    for each in missing:
        _PARSERS[each] = pkgutil.resolve_name(f"{__package__}.{_PARSER_NAMES[each]}")
    return bool(missing)


def read_file(file: File, kind: FileKind, finding: FileFinding, depth: int = 0) -> Iterator[None]:
    """Yields before each inner file, when the finding is worth saving. A damaged one costs only itself."""
    load_parsers(kind)
    for inner in islice(_PARSERS[kind](file, finding) or (), MAX_INNER_FILES):
        inner_kind = kind_of(inner.data[:HEAD_BYTES], inner.name)
        # A script is nothing special among an archive's files, and `archives` judges those together.
        finding.signs |= signs_of_file(inner.name, inner_kind) - {"program"}
        yield
        if inner_kind is not None and depth < MAX_DEPTH:
            with contextlib.suppress(Exception):
                yield from read_file(inner, inner_kind, finding, depth + 1)
