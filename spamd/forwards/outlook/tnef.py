"""winmail.dat ([MS-OXTNEF]).

tnefparse reads each attribute. The loop over them and the property lists inside them are read here,
within a budget: its TNEF class loops for as long as a count in the file says, which can be billions of turns.
"""

import struct
from collections.abc import Iterator
from contextlib import suppress

from tnefparse import TNEF, TNEFObject

from spamd.forwards.outlook import mapi

_MAX_STEPS = 6000
_MAX_BYTES = 2 << 20  # of texts and attached files
_VARIABLE = (mapi.OBJECT, mapi.STRING, mapi.UNICODE, mapi.BINARY)
# The bytes that a value of each other type takes, with its padding.
_FIXED = {2: 4, 3: 4, 4: 4, 5: 8, 6: 8, 7: 8, 0x0A: 4, 0x0B: 4, 0x14: 8, 0x40: 8, 0x48: 16}
_MULTIPLE = 0x1000  # a flag in the type
_FIRST_NAMED_ID = 0x8000
_EMBEDDED = bytes.fromhex("0703020000000000c000000000000046")  # IID_IMessage, in front of an attached message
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
                with suppress(struct.error, KeyError):  # the properties before the damage stand
                    for property_id, kind, value in self._properties(attribute.data):
                        self._keep(item, property_id, kind, value, depth)
        return mapi.as_message(message)

    def _step(self, cost: int = 1) -> bool:
        self.steps_left -= cost
        return self.steps_left >= 0

    def _keep(self, item: mapi.Item, property_id: int, kind: int, value: memoryview, depth: int) -> None:
        if property_id == mapi.ATTACHED_DATA and value[: len(_EMBEDDED)] == _EMBEDDED:
            if depth < mapi.MAX_DEPTH and self._step(20):
                item.content = self.message(value[len(_EMBEDDED) :], depth + 1)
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
        for _ in range(_number(data, 0)):
            kind, property_id = struct.unpack_from("<HH", data, offset)
            offset = _past_name(data, offset + 4) if property_id >= _FIRST_NAMED_ID else offset + 4
            count = 1
            if kind & _MULTIPLE or kind in _VARIABLE:
                kind, count, offset = kind & ~_MULTIPLE, _number(data, offset), offset + 4
            if not self._step(max(count, 1)):
                return
            if kind not in _VARIABLE:
                offset += count * _FIXED[kind]
                continue
            for _ in range(count):
                value, offset = _counted_bytes(data, offset)
                yield property_id, kind, value


def _number(data: memoryview, offset: int) -> int:
    return int(struct.unpack_from("<I", data, offset)[0])


def _counted_bytes(data: memoryview, offset: int) -> tuple[memoryview, int]:
    """The bytes that follow their length, and the offset past their padding."""
    end = offset + 4 + (length := _number(data, offset))
    return data[offset + 4 : end], end + -length % 4


def _past_name(data: memoryview, offset: int) -> int:
    """A named property has a GUID, and then a number or a string."""
    return _counted_bytes(data, offset + 20)[1] if _number(data, offset + 16) else offset + 24
