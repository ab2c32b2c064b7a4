"""Relaying by SMTP or LMTP. A 250 from here is always the next hop's own (RFC 5321 6.1)."""

import logging
import os
import ssl
from collections.abc import Mapping

from spamd.doors.smtp.arguments import Path
from spamd.doors.smtp.dots import stuff
from spamd.doors.smtp.link import Link
from spamd.doors.smtp.next_hop import Pieces
from spamd.doors.smtp.pool import Pool
from spamd.doors.smtp.reply import NEEDS_SMTPUTF8, NextHopFailure, Reply, read_replies, unavailable

log = logging.getLogger(__name__)


class Relay:
    def __init__(self, pool: Pool) -> None:
        self.replies_per_recipient = pool.lmtp
        self._pool = pool

    def begin(self, sender: Path, xforward: Mapping[str, str]) -> "RelayDelivery":
        return RelayDelivery(self._pool, sender, xforward)

    def close(self) -> None:
        self._pool.close()


class RelayDelivery:
    """MAIL travels with the first RCPT, so a refusal of the sender comes as the answer to that.

    A connection that has been waiting may have been dropped, in the pool or while our client was
    sending. Then the envelope is repeated on a new one. Content is never sent twice.
    """

    def __init__(self, pool: Pool, sender: Path, xforward: Mapping[str, str]) -> None:
        self._pool = pool
        self._sender = sender
        self._xforward = xforward
        self._accepted: list[Path] = []
        self._link: Link | None = None  # with our transaction open on it
        self._refusal: Reply | None = None  # once set, the answer to everything

    async def add(self, recipient: Path, deadline: float) -> Reply:
        answer = await self._ask(recipient, deadline)
        if answer.ok:
            self._accepted.append(recipient)
        return answer

    async def send(self, message: Pieces, deadline: float) -> list[Reply]:
        answer = await self._ask(None, deadline)
        if answer.code >= 400 or self._link is None:
            return [answer] * len(self._accepted)
        link, self._link = self._link, None
        results: list[Reply] = []
        try:
            await _write_content(link, message)
            for _ in range(len(self._accepted) if self._pool.lmtp else 1):
                [result] = await read_replies(link)
                results.append(_checked(result, 250))
        except (OSError, NextHopFailure) as error:
            link.close()  # a QUIT could become content
            results.append(self._fail(error))
        else:
            self._pool.keep(link)
        return results + results[-1:] * (len(self._accepted) - len(results))

    def close(self) -> None:
        if self._link:
            self._link.quit()
            self._link = None

    async def _ask(self, recipient: Path | None, deadline: float) -> Reply:
        """The answer to RCPT, or without a recipient to DATA."""
        if self._refusal:
            return self._refusal
        try:
            if link := self._link or self._pool.take():
                link.deadline = deadline
                try:
                    return await self._ask_on(link, recipient)
                except ConnectionError:
                    self.close()
            return await self._ask_on(await self._pool.open(deadline), recipient)
        except (OSError, NextHopFailure) as error:
            return self._fail(error)

    async def _ask_on(self, link: Link, recipient: Path | None) -> Reply:
        begun, self._link = link is self._link, link
        if "SMTPUTF8" not in link.extensions and self._needs_smtputf8(recipient):
            if not begun:
                self.close()
            return NEEDS_SMTPUTF8
        command = link.command("RCPT TO", recipient) if recipient else "DATA"
        if begun:
            [answer] = await link.ask([command])
        elif recipient and not self._accepted:
            [answer] = await self._begin(link, [command])
        else:
            await self._repeat_envelope(link)
            [answer] = await link.ask([command])
        return _checked(answer, 250 if recipient else 354)

    async def _begin(self, link: Link, recipients: list[str]) -> list[Reply]:
        """The answers to the RCPT commands. XFORWARD only serves the logs, so its fate is ignored."""
        opening = link.xforward(self._xforward) if self._xforward else []
        answers = await link.ask([*opening, link.command("MAIL FROM", self._sender), *recipients])
        mail = _checked(answers[len(opening)], 250)
        if mail.ok:
            return answers[len(opening) + 1 :]
        if mail.code in (501, 555) and self._sender.value("AUTH") is not None and link.give_up_auth():
            return await self._begin(link, recipients)
        self.close()
        self._refusal = mail
        return [mail]

    async def _repeat_envelope(self, link: Link) -> None:
        answers = await self._begin(link, [link.command("RCPT TO", path) for path in self._accepted])
        if not all(answer.ok for answer in answers):
            raise NextHopFailure("it dropped the connection, and then refused what it had accepted")

    def _needs_smtputf8(self, recipient: Path | None) -> bool:
        addresses = self._sender.given + (recipient.given if recipient else "")
        return not addresses.isascii() and self._sender.value("SMTPUTF8") is not None

    def _fail(self, error: Exception) -> Reply:
        cause = _describe(error)
        log.warning("next hop %s: %s", self._pool.endpoint, cause)
        self.close()
        self._refusal = unavailable(cause)
        return self._refusal


async def _write_content(link: Link, message: Pieces) -> None:
    for data, final in stuff(message):
        if link.buffer:  # whatever it says before the dot, it has not taken the message
            raise NextHopFailure("it answered before the end of the message")
        link.write(data)
        if not final:
            await link.drain()


def _checked(answer: Reply, success: int) -> Reply:
    """A success of the expected kind, or a refusal. 421 would tell our client that we are closing."""
    if answer.code == 421 or (answer.code < 400 and answer.code // 100 != success // 100):
        raise NextHopFailure(f"it answered {answer.code}")
    return answer


def _describe(error: Exception) -> str:
    if isinstance(error, ssl.SSLError):
        return f"TLS failed: {getattr(error, 'verify_message', None) or error.reason}"
    if isinstance(error, OSError) and error.errno and error.errno > 0:
        return os.strerror(error.errno)
    return str(error) or ("timed out" if isinstance(error, TimeoutError) else "the connection was closed")
