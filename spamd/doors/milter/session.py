"""One connection from the MTA: its events are gathered into messages. No I/O."""

from dataclasses import dataclass

from spamd.doors.listening.spool import Overflow, Spool
from spamd.doors.milter import packets
from spamd.doors.milter.content import ALWAYS_HELD, Content
from spamd.doors.milter.packets import BadPacket, Terms
from spamd.doors.milter.trace import client_address, received
from spamd.service.envelope import Envelope

VOUCHED = b"sendmail"  # the {auth_type} by which an admin marks local submissions as the users' own
RECIPIENT_BYTES = 100  # what holding a recipient costs, besides its text
_IGNORED = (packets.DATA, packets.UNKNOWN, packets.END_OF_HEADERS)


@dataclass(frozen=True, slots=True)
class Message:
    envelope: Envelope
    given: tuple[bytes, ...]  # each recipient in the MTA's spelling, by which it can be removed
    raw: bytes  # as another door would have got it
    overflow: Overflow | None  # if set, `raw` is only the two ends of the message
    lacks_headers: bool  # and the gap begins within the header block
    terms: Terms


class Session:
    def __init__(self, spool: Spool, size_limit: int) -> None:
        self.terms: Terms | None = None
        self.sender: bytes | None = None  # set while a transaction is open
        self.has_content = False
        self._spool, self._size_limit = spool, size_limit
        self._connect = self._helo = b""
        self._macros: dict[bytes, bytes] = {}  # by the event that they came with
        self._recipients: list[bytes] = []
        self._envelope_size = 0
        self._content = Content(spool, size_limit)

    def take(self, command: int, payload: bytes) -> bytes | Message:
        """What to answer, which may be nothing; or at its end the message, after which call `reset`."""
        if self.terms is None or command == packets.NEGOTIATE:
            if command != packets.NEGOTIATE:
                raise BadPacket("it does not begin by negotiating")
            self.terms, answer = packets.negotiate(payload)
            return answer
        if command == packets.MACROS:
            if payload[:1] in b"CHME":
                self._macros[payload[:1]] = payload[1:4096]
            return b""
        if command == packets.HEADER:
            colon = b":" if self.terms.leading_space else b": "
            self._content.add_field(payload[:-1].replace(b"\0", colon, 1))
            self.has_content = True
        elif command in (packets.BODY, packets.END):
            self._content.add_body(payload)
            self.has_content = True
            if command == packets.END:
                return self._message(self.terms)
        else:
            self._note(command, payload)
        return packets.CONTINUE if command in self.terms.answered else b""

    def stranger(self) -> tuple[str, str, str] | None:
        """After MAIL: the client's address, its HELO name and the sender. None if it is one of our users."""
        if _is_trusted(self._read_macros()):
            return None
        address, helo = (x.decode("latin-1") for x in (client_address(self._connect), self._helo))
        return address, helo, _address(self.sender or b"")

    def settle(self) -> None:
        """Call before waiting for more."""
        self._content.settle()

    def reset(self) -> None:
        self._macros.pop(b"M", None)
        self._macros.pop(b"E", None)
        self._begin(None)

    def _note(self, command: int, payload: bytes) -> None:
        argument = payload.partition(b"\0")[0]
        if command == packets.RCPT:
            size = len(argument) + RECIPIENT_BYTES
            self._envelope_size += size
            if self._envelope_size > ALWAYS_HELD and not self._spool.charge(size):
                raise BadPacket("there is no room for its recipients")
            self._recipients.append(argument)
        elif command == packets.MAIL:
            self._begin(argument)
        elif command == packets.ABORT:
            self.reset()
        elif command == packets.CONNECT:
            self._connect = payload[:1024]
        elif command == packets.HELO:
            self._helo = argument[:1024]
        elif command == packets.NEXT_CLIENT:
            self._macros.clear()
            self._connect = self._helo = b""
            self.reset()
        elif command not in _IGNORED:
            raise BadPacket("it sent an unknown command")

    def _begin(self, sender: bytes | None) -> None:
        self.sender, self.has_content = sender, False
        self._recipients, self._envelope_size = [], 0
        self._spool.clear()
        self._content = Content(self._spool, self._size_limit)

    def _read_macros(self) -> dict[bytes, bytes]:
        macros: dict[bytes, bytes] = {}
        for pairs in self._macros.values():
            macros |= packets.read_macros(pairs)
        return macros

    def _message(self, terms: Terms) -> Message:
        macros = self._read_macros()
        login = macros.get(b"auth_authen", b"").decode("utf-8", "replace")
        recipients = tuple(map(_address, self._recipients))
        envelope = Envelope(_address(self.sender or b""), recipients, _is_trusted(macros), login or None)
        content = self._content
        raw = content.finish(received(self._connect, self._helo, macros, recipients))
        return Message(envelope, tuple(self._recipients), raw, content.overflow, content.lacks_headers, terms)


def _is_trusted(macros: dict[bytes, bytes]) -> bool:
    return bool(macros.get(b"auth_authen")) or macros.get(b"auth_type") == VOUCHED


def _address(argument: bytes) -> str:
    """Without its brackets, if it has any, and without a source route (RFC 5321 4.1.2).

    >>> _address(b"<@relay.example.net:sales@example.com>")
    'sales@example.com'
    """
    address = argument.strip().removeprefix(b"<").removesuffix(b">")
    if address.startswith(b"@"):
        address = address.partition(b":")[2]
    return address.decode("utf-8", "replace")
