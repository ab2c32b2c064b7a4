"""Dot-stuffing, however the bytes are cut up."""

import re

from hypothesis import given, settings
from hypothesis import strategies as st

from spamd.doors.smtp.dots import Unstuffer, stuff
from tests.doors.smtp.rig import on_the_wire

seeded = settings(derandomize=True, deadline=None, max_examples=300, database=None)
atoms = st.sampled_from([b".", b"\r", b"\n", b"\r\n", b"\0", b"a", b"\r\n."])
pieces = st.lists(st.lists(atoms, max_size=8).map(b"".join), max_size=6).map(lambda some: [*some, b"\r\n"])
sizes = st.integers(1, 12)


def stuffed(message, size=1000):
    slices = list(stuff(message, size))
    assert [final for _, final in slices] == [False] * (len(slices) - 1) + [True]
    return b"".join(data for data, _ in slices)


def unstuffed(wire, size):
    unstuffer, content, position = Unstuffer(), b"", 0
    while unstuffer.rest is None:
        assert position < len(wire)
        content += unstuffer.feed(wire[position : position + size])
        position += size
    return content, unstuffer.rest + wire[position:]


@seeded
@given(pieces, sizes)
def test_only_crlf_dot_crlf_ends_what_we_receive(message, size):
    content = b"".join(message)
    assert unstuffed(on_the_wire(content) + b"QUIT\r\n.\r\n", size) == (content, b"QUIT\r\n.\r\n")


@seeded
@given(pieces, sizes)
def test_slices_make_no_difference(message, size):
    assert stuffed(message, size) == stuffed([b"".join(message)])


@seeded
@given(pieces, sizes)
def test_no_server_however_lenient_sees_an_earlier_end(message, size):
    wire = stuffed(message, size)
    assert wire.endswith(b"\r\n.\r\n")
    lines = re.split(rb"[\r\n]", wire[:-3])
    assert b"." not in [line.replace(b"\0", b"") for line in lines]
    assert b"." not in [line.partition(b"\0")[0] for line in lines]


@seeded
@given(pieces, sizes)
def test_a_dot_is_added_only_where_it_could_end_data(message, size):
    content = b"".join(message)
    expected = re.sub(rb"(?:\r|(?<!\r)\n|\n\0)\0*\.(?=[\r\n\0])", rb"\g<0>.", b"\r\n" + content)[2:]
    assert unstuffed(stuffed(message, size), 1000) == (expected, b"")


def test_an_empty_message_and_one_without_a_last_line_end():
    assert (stuffed([]), stuffed([b"a\n."])) == (b".\r\n", b"a\n..\r\n.\r\n")
    assert unstuffed(b".\r\n", 1) == (b"", b"")
