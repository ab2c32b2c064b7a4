"""Sends a spam through Postfix and spamd, and reports it, before any real mail takes that way.

For that long Postfix has one more port, and holds the probe's mail when it comes back.
"""

import contextlib
import secrets
import smtplib
import socket
import time
from dataclasses import replace
from email import message_from_string, policy, utils
from email.message import EmailMessage

from spamd.config.addresses import parse_listen
from spamd.config.settings import Settings
from spamd.failures import Failure
from spamd.service.scan.policy import GTUBE
from spamd.service.users.names import home_domain
from spamd.setup import master_cf
from spamd.setup.apply import dovecot
from spamd.setup.apply.draft import Draft
from spamd.setup.apply.mail_system import MailSystem
from spamd.setup.apply.programs import run, wait_for
from spamd.setup.apply.unit import as_daemon
from spamd.setup.apply.wiring import FILTERS
from spamd.store.log.lessons import Selection
from spamd.store.store import open_store
from spamd.store.users.erasure import erase_user

SECONDS = 90
_HOST = "127.0.0.1"
_NOBODY = 65534


class Probe:
    def __init__(self, settings: Settings, postfix: MailSystem) -> None:
        self._settings, self._postfix = settings, postfix
        self._domain = home_domain(settings) or "spamd.invalid"
        self._user = f"spamd-probe-{secrets.token_hex(6)}@{self._domain}"
        with socket.create_server((_HOST, 0)) as free:
            self._port = free.getsockname()[1]
        inbound, _, _, *self._ways_back = master_cf.proxy_entries(settings)
        options = {name: inbound.options.get(name, "") for name in FILTERS} | {
            "receive_override_options": "no_unknown_recipient_checks,no_header_body_checks,no_milters,"
            "no_address_mappings"
        }
        way_back = self._ways_back[0]
        self.entry = replace(way_back, name=f"{_HOST}:{self._port}", options=way_back.options | options)

    def prepare(self, draft: Draft) -> None:
        draft.add(self.entry)
        hold = f"check_recipient_access,inline:{{{self._user}=HOLD}}"
        for entry in self._ways_back:
            draft.set(entry.service, {"smtpd_recipient_restrictions": hold})

    def run(self, program: str | None) -> None:
        """`program` is the one by which Dovecot reports, if it does."""
        try:
            spam = self._send_spam()
            self._report(spam)
            if program:
                arguments = ("report", "spam", f"--user={self._user}", f"--socket={dovecot.SOCKET}")
                mail_user = {"user": _NOBODY, "group": _NOBODY, "extra_groups": [dovecot.GROUP], "cwd": "/"}
                run(program, *arguments, input=spam.as_string(), **mail_user)
        except OSError as error:  # smtplib's errors are among them
            raise Failure(f"the probe failed: {error}. See Postfix's log") from None
        finally:
            self._clean_up()

    def _message(self, to: str, subject: str, text: str) -> EmailMessage:
        message = EmailMessage(policy.SMTPUTF8)
        message["From"], message["To"], message["Subject"] = self._user, to, subject
        message["Date"], message["Message-ID"] = utils.formatdate(), utils.make_msgid(domain="spamd.invalid")
        message.set_content(text)
        return message

    def _send(self, message: EmailMessage, port: int) -> None:
        with smtplib.SMTP(_HOST, port, local_hostname="localhost", timeout=SECONDS) as client:
            client.send_message(message)

    def _is_listening(self) -> bool:
        with contextlib.suppress(OSError), smtplib.SMTP(_HOST, self._port, "localhost", SECONDS):
            return True
        return False

    def _queued(self, *queues: str) -> list[str]:
        return [
            x["queue_id"]
            for x in self._postfix.queue()
            if x["queue_name"] in queues
            and self._user in (x["sender"], *(y["address"] for y in x["recipients"]))
        ]

    def _send_spam(self) -> EmailMessage:
        """Returns it as it came back."""
        spam = self._message(
            self._user, "A test of the spam filter", f"Filters take this for spam:\n\n{GTUBE}\n"
        )
        wait_for(self._is_listening, SECONDS / 3)
        try:
            self._send(spam, self._port)
        except smtplib.SMTPDataError as refusal:
            if refusal.smtp_code >= 500 and self._settings.policy.refuse_above is not None:
                return spam
            raise
        wait_for(lambda: self._queued("hold", "deferred"), SECONDS)
        if not (held := self._queued("hold")):
            raise Failure("the probe did not come back from spamd. See Postfix's log")
        text = self._postfix.call("postcat", "-qbh", held[0])
        back = message_from_string(text, EmailMessage, policy=policy.SMTPUTF8)
        status = back.get("X-Spamd-Trial" if self._settings.tagging.trial else "X-Spam-Status", "no status")
        if not status.startswith("Yes"):
            raise Failure(f"the probe came back untagged ({status})")
        return back

    def _report(self, spam: EmailMessage) -> None:
        name = next(iter(self._settings.feedback_names))
        report = self._message(
            name if "@" in name else f"{name}@{self._domain}", "Fwd: a test", "See within.\n"
        )
        report.add_attachment(spam)
        self._send(report, parse_listen(self._settings.outbound.listen or "").port)
        with as_daemon(url := self._settings.database), contextlib.closing(open_store(url)) as store:
            if not store.lessons.count(Selection(teacher=self._user)):
                raise Failure("the probe's report taught nothing. See the daemon's log")

    def _clean_up(self) -> None:
        wait_for(lambda: not self._queued("incoming", "active"), SECONDS / 3)  # an acknowledgement, if any
        for queue_id in self._queued("incoming", "active", "deferred", "hold"):
            self._postfix.call("postsuper", "-d", queue_id)
        with as_daemon(url := self._settings.database), contextlib.closing(open_store(url)) as store:
            erase_user(store, self._user, lambda _: False, time.time(), uncount=True)
