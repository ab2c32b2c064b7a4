"""The names inside an archive, and its first files where the standard library can unpack them."""

import bz2
import contextlib
import gzip
import io
import lzma
import struct
import tarfile
import zipfile
from collections.abc import Iterator
from itertools import islice

import rarfile

from spamd.mail.attachments.finding import FileFinding
from spamd.mail.attachments.formats import office, seven_zip
from spamd.mail.attachments.formats.file import MAX_INNER_BYTES, PAUSE, File
from spamd.mail.attachments.kinds import signs_of_file
from spamd.mail.text.bounds import first_and_last

MAX_NAMES = 40
FEW_FILES = 3  # an archive with no more is a wrapper, and its files are read. A larger one is a collection.
ENCRYPTED = "encrypted-archive"

_MAX_LISTED = 2000
_SECTOR = 2048

rarfile.RAR_MAX_COMMENT = -1  # it would run unrar to unpack one


def read_zip(file: File, finding: FileFinding) -> Iterator[File]:
    archive = zipfile.ZipFile(io.BytesIO(file.data))
    if office.is_document(archive):
        _note_disguises(archive.namelist(), finding)
        yield from office.read_document(archive, finding)
        return
    members = [x for x in archive.infolist() if not x.is_dir() and not x.filename.startswith("__MACOSX/")]
    is_wrapper = _note_names([member.filename for member in members], finding)
    if any(member.flag_bits & 1 for member in members):
        finding.signs.add(ENCRYPTED)
    elif is_wrapper:
        yield PAUSE
        yield from (File(archive.open(x).read(MAX_INNER_BYTES), x.filename) for x in members)


def read_tar(file: File, finding: FileFinding) -> Iterator[File]:
    members = []
    cut_short = contextlib.suppress(tarfile.ReadError)
    with tarfile.open(fileobj=io.BytesIO(file.data), mode="r:") as archive, cut_short:
        for member in islice(archive, _MAX_LISTED):
            members += [member] if member.isfile() else []
    if _note_names([member.name for member in members], finding):
        yield from (File(file.data[x.offset_data : x.offset_data + x.size], x.name) for x in members)


def read_packed(file: File, finding: FileFinding) -> Iterator[File]:
    data, name = file.data, file.name.rpartition(".")[0]
    if data.startswith(b"\x1f") and data[3] & 0x0C == 0x08:  # RFC 1952 2.3: it has a name, and no extra field
        name = data[10:300].partition(b"\0")[0].decode("latin-1")
    if file.name.lower().endswith(".svgz"):
        name = file.name[:-1]
    _note_names([name], finding)
    yield PAUSE
    unpack = gzip.open if data.startswith(b"\x1f") else bz2.open if data.startswith(b"B") else lzma.open
    with unpack(io.BytesIO(data)) as inner:
        yield File(inner.read(MAX_INNER_BYTES), name)


def read_rar(file: File, finding: FileFinding) -> None:
    archive = rarfile.RarFile(io.BytesIO(file.data))
    if archive.needs_password():
        finding.signs.add(ENCRYPTED)
    _note_names([member.filename for member in archive.infolist() if not member.is_dir()], finding)


def read_seven_zip(file: File, finding: FileFinding) -> None:
    names, is_encrypted = seven_zip.listing(file.data)
    if is_encrypted:
        finding.signs.add(ENCRYPTED)
    _note_names(names, finding)


def read_disc(file: File, finding: FileFinding) -> Iterator[File]:
    """ECMA-119 8.4 and 9.1: the top folder of an ISO image, by its Joliet names if it has them."""
    data, files = file.data, []
    volumes = (data[at * _SECTOR : (at + 1) * _SECTOR] for at in range(16, 24))
    volume = max((x for x in volumes if x[:6] in (b"\1CD001", b"\2CD001")), default=b"")
    if not volume:
        return
    sector, size = struct.unpack_from("<I4xI", volume, 158)
    folder, at = data[sector * _SECTOR :][: min(size, 16 * _SECTOR)], 0
    while at < len(folder):
        if folder[at] and not folder[at + 25] & 2:
            sector, size = struct.unpack_from("<I4xI", folder, at + 2)
            name = folder[at + 33 : at + 33 + folder[at + 32]].decode(
                "utf-16be" if volume[0] == 2 else "latin-1"
            )
            files.append((name.partition(";")[0], sector * _SECTOR, size))
        at += folder[at] or _SECTOR - at % _SECTOR
    if _note_names([name for name, _, _ in files], finding):
        yield from (File(data[start : start + size], name) for name, start, size in files)


def _note_names(names: list[str], finding: FileFinding) -> bool:
    """Returns whether the archive is a wrapper."""
    finding.texts += (name[-120:] for name in first_and_last(names, MAX_NAMES))
    _note_disguises(names, finding)
    is_wrapper = len(names) <= FEW_FILES
    # Not a script beside other files, which is how people send a small web page.
    programs = [x for x in names[:FEW_FILES] if "program" in signs_of_file(x, None)]
    if is_wrapper and any(len(names) == 1 or not x.lower().endswith(".js") for x in programs):
        finding.signs |= {"program", "packed-program"}
    return is_wrapper


def _note_disguises(names: list[str], finding: FileFinding) -> None:
    for name in first_and_last(names, _MAX_LISTED):
        signs = signs_of_file(name, None) - {"program"}
        # Among many files, "scan.exe", "jquery.csv.js" and "index.txt.html" are what they say.
        is_plain = "double-extension" not in signs or name.lower().endswith((".js", ".html"))
        if len(names) <= FEW_FILES or not is_plain:
            finding.signs |= signs
