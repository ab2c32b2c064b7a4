"""A request in SpamAssassin's protocol (spamd/PROTOCOL in its source), read within the limits."""

import asyncio
import os
import re
import zlib
from dataclasses import dataclass

from spamd.doors.listening.client import Client
from spamd.doors.listening.spool import Overflow
from spamd.doors.listening.stream import LineTooLong

MAX_LINE = 8192  # as spamc's own buffer
MAX_FIELDS = 100
_PIECE = 1 << 20
_FIRST_LINE = re.compile(rb"([A-Z_]{1,20}) SPAMC/([0-9]{1,3})\.([0-9]{1,3})[ \t]*\r?\n")


class Declined(Exception):
    """The request gets this status, a code from sysexits.h, in place of an answer."""

    def __init__(self, code: int, text: str) -> None:
        super().__init__(text)
        self.code = code


@dataclass(frozen=True, slots=True)
class Request:
    verb: str
    version: tuple[int, int]
    fields: dict[str, str]  # by name in lower case

    @property
    def is_from_exim(self) -> bool:
        """Only Exim asks for a REPORT in version 1.2."""
        return self.verb == "REPORT" and self.version == (1, 2)


async def read_first_line(client: Client) -> Request:
    first = _FIRST_LINE.fullmatch(await _line(client))
    if not first:
        raise Declined(os.EX_PROTOCOL, "Bad request line. This port speaks the spamc protocol")
    return Request(first[1].decode(), (int(first[2]), int(first[3])), {})


async def read_fields(client: Client, request: Request) -> None:
    for _ in range(MAX_FIELDS):
        line = (await _line(client)).decode("utf-8", "replace").strip()
        if not line:
            return
        name, colon, value = line.partition(":")
        if not colon:
            raise Declined(os.EX_PROTOCOL, "Bad header line")
        request.fields[name.rstrip().lower()] = value.lstrip()
    raise Declined(os.EX_PROTOCOL, "Too many header lines")


async def read_message(client: Client, request: Request) -> bytes:
    """With no Content-length, it runs to the end of what the client sends."""
    left, inflater = _length(request), _inflater(request)
    _check(client.spool.foresee(left or 0))
    while left != 0:
        try:
            chunk = await client.read_some(min(left or _PIECE, _PIECE))
        except ConnectionError:
            if left is None:
                break
            raise Declined(os.EX_PROTOCOL, "The message is shorter than its Content-length") from None
        client.credit(len(chunk))
        left = None if left is None else left - len(chunk)
        if inflater:
            await _inflate(client, inflater, chunk)
        else:
            client.spool.add(chunk)
        _check(client.spool.overflow)
    if inflater and not inflater.eof:
        raise Declined(os.EX_DATAERR, "The compressed message is cut short")
    return client.spool.content()


async def _inflate(client: Client, inflater: "zlib._Decompress", chunk: bytes) -> None:
    """Piece by piece, since a few kilobytes can stand for more than the size limit."""
    while not client.spool.overflow:
        try:
            piece = inflater.decompress(chunk, _PIECE)
        except zlib.error:
            raise Declined(os.EX_DATAERR, "The message is not compressed with zlib") from None
        if inflater.unused_data:
            raise Declined(os.EX_DATAERR, "There is more after the end of the compressed message")
        client.spool.add(piece)
        if len(piece) < _PIECE:
            return
        chunk = inflater.unconsumed_tail
        await asyncio.sleep(0)


async def _line(client: Client) -> bytes:
    try:
        return await client.read_line(MAX_LINE)
    except LineTooLong:
        raise Declined(os.EX_PROTOCOL, "Line too long") from None


def _length(request: Request) -> int | None:
    length = request.fields.get("content-length")
    if length is not None and not re.fullmatch("[0-9]{1,18}", length):
        raise Declined(os.EX_PROTOCOL, "Content-length is not a number")
    return None if length is None else int(length)


def _inflater(request: Request) -> "zlib._Decompress | None":
    method = request.fields.get("compress")
    if method is not None and method.lower() != "zlib":
        raise Declined(os.EX_PROTOCOL, "The only compression is zlib")
    return None if method is None else zlib.decompressobj()


def _check(overflow: Overflow | None) -> None:
    if overflow:
        raise Declined(os.EX_DATAERR if overflow is Overflow.TOO_LARGE else os.EX_TEMPFAIL, overflow.value)
