import struct

import pytest

from spamd.forwards.outlook.tnef import tnef_to_message
from spamd.mail.reader import read_excerpt

SUBJECT = struct.pack("<HHII", 0x1E, 0x37, 1, 6) + b"Lunch\0\0\0"
BILLIONS = 0xFFFFFFFF


def subject_among(count, properties):
    data = struct.pack("<I", count) + properties
    stream = b"\x78\x9f\x3e\x22\1\0" + struct.pack("<BHHI", 1, 0x9003, 6, len(data)) + data + b"\0\0"
    return read_excerpt(tnef_to_message(stream)).subject


@pytest.mark.parametrize(
    "other",
    [
        struct.pack("<HHH2x", 0x02, 0x17, 1),
        struct.pack("<HHQ", 0x40, 0x39, 1),
        struct.pack("<HH16x", 0x48, 0x17),
        struct.pack("<HHI3I", 0x1003, 0x17, 3, 1, 2, 3),
        struct.pack("<HHII1s3xI5s3x", 0x101E, 0x17, 2, 1, b"a", 5, b"other"),
        struct.pack("<HH16xII6s2xI", 0x03, 0x8001, 1, 6, "ab\0".encode("utf-16-le"), 7),
    ],
    ids=["short", "time", "guid", "numbers", "texts", "named by a string"],
)
def test_a_property_of_any_type_is_stepped_over(other):
    assert subject_among(2, other + SUBJECT) == "Lunch"


@pytest.mark.parametrize(
    "damage",
    [
        b"",
        struct.pack("<HHI", 0x1003, 0x17, BILLIONS),
        struct.pack("<HHII", 0x1E, 0x17, BILLIONS, 0),
        struct.pack("<HHII", 0x1E, 0x17, 1, BILLIONS),
        struct.pack("<HHI", 0x0777, 0x17, 0),
    ],
    ids=["properties", "numbers", "texts", "length", "unknown type"],
)
def test_a_count_that_the_file_cannot_hold_ends_the_reading_and_keeps_what_came_before(damage):
    assert subject_among(BILLIONS, SUBJECT + damage) == "Lunch"
