"""The MTA's side of the milter protocol, written apart from the code under test."""

import re
import struct

from tests.rigs.letters import USER

POSTFIX = (6, 0x1FF, 0x1FFFFF)
OLD_SENDMAIL = (2, 0x3F, 0x7F)  # waits for every reply, and eats the blank after a colon
_NO_REPLY = {b"L": 1 << 7, b"C": 1 << 12, b"H": 1 << 13, b"M": 1 << 14, b"R": 1 << 15, b"B": 1 << 19}


class Mta:
    def __init__(self, link, offer=POSTFIX, helo=b"mail.example.net"):
        self.link, self._answers = link, link.makefile("rb")
        self.say(b"O", struct.pack("!III", *offer))
        self.version, self.actions, self.options = struct.unpack_from("!III", self.hear()[1])
        self.event(b"C", b"mail.example.net\x004\0\x19192.0.2.1\0")
        self.event(b"H", helo + b"\0")

    def close(self):
        self._answers.close()
        self.link.close()

    def say(self, command, payload=b""):
        self.link.sendall(struct.pack("!I", len(payload) + 1) + command + payload)

    def hear(self):
        data = self._answers.read(int.from_bytes(self._answers.read(4)))
        return data[:1], data[1:]

    def event(self, command, payload):
        self.say(command, payload)
        if not self.options & _NO_REPLY[command]:
            assert self.hear() == (b"c", b"")

    def begin(self, sender="sender@example.net", to=(USER,), login=None):
        if login:
            self.say(b"D", b"M{auth_authen}\0%b\0" % login.encode())
        self.event(b"M", b"<%b>\0SIZE=1\0" % sender.encode())
        for recipient in to:
            self.event(b"R", b"<%b>\0" % recipient.encode())

    def finish(self, raw):
        """Every answer to the end of the message, as (kind, payload)."""
        head, _, body = raw.partition(b"\r\n\r\n")
        for name, value in re.findall(rb"^(\S+?) ?:(.*(?:\n[ \t].*)*)", head.replace(b"\r\n", b"\n"), re.M):
            self.event(b"L", b"%b\0%b\0" % (name, value if self.options >> 20 else value.removeprefix(b" ")))
        for start in range(0, len(body), 65535):
            self.event(b"B", body[start : start + 65535])
        self.say(b"E")
        answers = [self.hear()]
        while answers[-1][0] in (b"i", b"m", b"-"):
            answers.append(self.hear())
        return answers

    def send(self, raw, **envelope):
        self.begin(**envelope)
        return self.finish(raw)


def changes(answers, kind=b"i"):
    """Values by header name."""
    return dict(payload[4:].decode().split("\0")[:2] for found, payload in answers if found == kind)
