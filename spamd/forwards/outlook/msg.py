"""Outlook's .msg files ([MS-OXMSG]), read by olefile within a budget."""

import io
import re
from typing import Any

import olefile

from spamd.forwards.outlook import mapi

_MAX_OPENING_READS = 300  # besides the allocation table; the directory takes one for four entries
_MAX_STREAM_READS = 2500
_MAX_STREAMS = 400
_PROPERTY = re.compile(r"__substg1\.0_([0-9A-F]{4})([0-9A-F]{4})$", re.IGNORECASE)


class _OverBudget(Exception):
    pass


class _MeteredFile(io.BytesIO):
    """olefile follows chains of sectors for as long as the file says, even in a circle."""

    reads_left = 0

    def read(self, size: int | None = -1, /) -> bytes:
        self.reads_left -= 1
        if self.reads_left < 0 or size is None or not 0 <= size <= 4096:
            raise _OverBudget
        return super().read(size)


def msg_to_message(data: bytes) -> bytes:
    """Empty if the file is damaged, or is another kind of Office file."""
    # A table sector of 512 bytes covers 64 KiB of file. The header gives the sizes of both kinds of sector.
    table_sectors = int.from_bytes(data[44:48], "little")
    if table_sectors > len(data) // 65536 + 2 or data[30:34] not in (b"\x09\0\x06\0", b"\x0c\0\x06\0"):
        return b""
    file = _MeteredFile(data)
    file.reads_left = table_sectors + (_MAX_OPENING_READS if data[30] == 9 else _MAX_OPENING_READS // 8)
    try:
        with olefile.OleFileIO(file) as storage:
            file.reads_left = _MAX_STREAM_READS
            return mapi.as_message(_MsgReader(storage).item(storage.root, [], 0))
    except Exception:  # olefile answers damage with many kinds of error
        return b""


class _MsgReader:
    def __init__(self, storage: Any) -> None:
        self.storage = storage
        self.streams_left = _MAX_STREAMS

    def item(self, folder: Any, path: list[str], depth: int) -> mapi.Item:
        item = mapi.Item()
        properties = {
            (int(named[1], 16), int(named[2], 16)): entry
            for entry in folder.kids
            if (named := _PROPERTY.match(entry.name))
        }
        for (property_id, kind), entry in properties.items():
            if property_id in mapi.TEXTS and kind in (mapi.STRING, mapi.UNICODE, mapi.BINARY):
                item.set_text(property_id, kind, self._stream(entry, path))
        if depth < 2 * mapi.MAX_DEPTH:
            attached = [
                entry for entry in folder.kids if entry.name.lower().startswith("__attach_version1.0_")
            ]
            item.attachments = [self._inner(entry, path, depth) for entry in attached[: mapi.MAX_ATTACHMENTS]]
            if embedded := properties.get((mapi.ATTACHED_DATA, mapi.OBJECT)):
                item.content = mapi.as_message(self._inner(embedded, path, depth))
        data = properties.get((mapi.ATTACHED_DATA, mapi.BINARY))
        if data and item.line(mapi.FILE_NAME, mapi.SHORT_FILE_NAME).lower().endswith((b".eml", b".msg")):
            item.content = self._stream(data, path)
        return item

    def _inner(self, entry: Any, path: list[str], depth: int) -> mapi.Item:
        return self.item(entry, [*path, entry.name], depth + 1)

    def _stream(self, entry: Any, path: list[str]) -> bytes:
        self.streams_left -= 1 + min(entry.size, 4096) // 512
        if self.streams_left < 0 or entry.entry_type != olefile.STGTY_STREAM:
            return b""
        entry.size = min(entry.size, mapi.MAX_TEXT_BYTES)
        try:
            return bytes(self.storage.openstream([*path, entry.name]).read())
        except _OverBudget:
            self.streams_left = 0
            return b""
