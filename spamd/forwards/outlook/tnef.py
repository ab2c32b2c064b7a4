"""winmail.dat ([MS-OXTNEF]).

tnefparse decodes each attribute and value. The loops over them are here, because its own run for
as long as a count in the file says, which can be billions of turns.
"""

import struct
from collections.abc import Iterator
from contextlib import suppress

from tnefparse.mapi import GUID_EXISTS_FLAG, IMESSAGE_SIG, MULTI_VALUE_FLAG, parse_property
from tnefparse.tnef import TNEF, TNEFObject
from tnefparse.util import uint16, uint32

from spamd.forwards.outlook import mapi

_MAX_STEPS = 6000
_MAX_BYTES = 2 << 20  # of texts and attached files
_VARIABLE = (mapi.OBJECT, mapi.STRING, mapi.UNICODE, mapi.BINARY)
_AS_PROPERTY = {
    TNEF.ATTSUBJECT: mapi.SUBJECT,
    TNEF.ATTBODY: mapi.BODY,
    TNEF.ATTATTACHTITLE: mapi.SHORT_FILE_NAME,
    TNEF.ATTATTACHDATA: mapi.ATTACHED_DATA,
}


def tnef_to_message(data: bytes) -> bytes:
    """What can be read of it; empty if nothing can."""
    return _TnefReader().message(memoryview(data), 0)


class _TnefReader:
    def __init__(self) -> None:
        self.steps_left = _MAX_STEPS
        self.bytes_left = _MAX_BYTES

    def message(self, data: memoryview, depth: int) -> bytes:
        message = mapi.Item()
        offset = 6  # past the signature and the key
        while offset + TNEF.MIN_OBJ_SIZE <= len(data) and self._step():
            attribute = TNEFObject(data[offset:])
            offset += attribute.length
            if attribute.name == TNEF.ATTATTACHRENDDATA:
                if len(message.attachments) == mapi.MAX_ATTACHMENTS:
                    break
                message.attachments.append(mapi.Item())
            is_attached = attribute.level == TNEF.LVL_ATTACHMENT and message.attachments
            item = message.attachments[-1] if is_attached else message
            if attribute.name in _AS_PROPERTY:
                self._keep(item, _AS_PROPERTY[attribute.name], mapi.STRING, attribute.data, depth)
            elif attribute.name in (TNEF.ATTMAPIPROPS, TNEF.ATTATTACHMENT):
                with suppress(struct.error, ValueError):  # the properties before the damage stand
                    for property_id, kind, value in self._properties(attribute.data):
                        self._keep(item, property_id, kind, value, depth)
        return mapi.as_message(message)

    def _step(self, cost: int = 1) -> bool:
        self.steps_left -= cost
        return self.steps_left >= 0

    def _keep(self, item: mapi.Item, property_id: int, kind: int, value: memoryview, depth: int) -> None:
        if property_id == mapi.ATTACHED_DATA and value[: len(IMESSAGE_SIG)] == IMESSAGE_SIG:
            if depth < mapi.MAX_DEPTH and self._step(20):
                item.content = self.message(value[len(IMESSAGE_SIG) :], depth + 1)
        elif property_id == mapi.ATTACHED_DATA:
            item.content = self._take(value, _MAX_BYTES // 4)
        elif property_id in mapi.TEXTS and self._step(8):
            item.set_text(property_id, kind, self._take(value, mapi.MAX_TEXT_BYTES))

    def _take(self, value: memoryview, limit: int) -> bytes:
        taken = bytes(value[: min(limit, self.bytes_left)])
        self.bytes_left -= len(taken)
        return taken

    def _properties(self, data: memoryview) -> Iterator[tuple[int, int, memoryview]]:
        """The id, type and value of those that are text or binary."""
        offset = 4
        for _ in range(uint32(data)):
            if not self._step():
                return
            kind, property_id = uint16(data, offset), uint16(data, offset + 2)
            offset = _past_name(data, offset + 4) if property_id >= GUID_EXISTS_FLAG else offset + 4
            count = 1
            if kind & MULTI_VALUE_FLAG or kind in _VARIABLE:
                kind, count, offset = kind & ~MULTI_VALUE_FLAG, uint32(data, offset), offset + 4
            if count > 1 and not self._step(count):
                return
            for _ in range(count):
                parsed_as = mapi.BINARY if kind in _VARIABLE else kind
                value, offset = parse_property(data, offset, property_id, parsed_as, None, is_multi=True)
                offset += -offset % 4
                if kind in _VARIABLE:
                    yield property_id, kind, value[0]


def _past_name(data: memoryview, offset: int) -> int:
    """A named property has a GUID, and then a number or a string."""
    length: int = uint32(data, offset + 20) if uint32(data, offset + 16) else 0
    return offset + 24 + length + -length % 4
