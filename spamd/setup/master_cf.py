"""The entries of Postfix's master.cf for each set-up.

`spamd init` prints them, `spamd doctor` compares with them, and `make settings` writes config/postfix/
from them. `postconf -P` refuses a value with blanks, as two on submission have; `postconf -M` takes them.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from spamd.config.addresses import Endpoint, parse_listen, parse_relay
from spamd.config.listeners import Inbound, Outbound
from spamd.config.settings import Settings
from spamd.mail.login import LOGIN_FIELD

WIDTH = 110
TRANSPORT = "spamd"

# Postfix expands "$$" to "$". A table can be written in place from Postfix 3.7 on.
NOTE_LOGIN = f"check_sasl_access regexp:{{{{/(.+)/ PREPEND {LOGIN_FIELD}$$1}}}}"

# Whatever main.cf says about mail to the world, spamd gets each message whole, on this route only.
TRANSPORT_OPTIONS = {
    "smtp_send_xforward_command": "yes",
    "smtp_line_length_limit": "0",
    "smtp_generic_maps": "",
    "smtp_header_checks": "",
    "smtp_mime_header_checks": "",
    "smtp_nested_header_checks": "",
    "smtp_body_checks": "",
    "smtp_bind_address": "0.0.0.0",  # an empty one falls back on inet_interfaces
    "smtp_bind_address6": "::",
    "smtp_fallback_relay": "",
    "smtp_tls_security_level": "none",
    "smtp_tls_wrappermode": "no",
    "smtp_tls_policy_maps": "",
    "smtp_sasl_auth_enable": "no",
    "smtp_never_send_ehlo": "no",
    "smtp_discard_ehlo_keywords": "",
    "smtp_discard_ehlo_keyword_address_maps": "",
    "smtp_reply_filter": "",
    "smtp_delivery_status_filter": "",
    "smtp_data_done_timeout": "600s",
}

# Postfix has judged this mail and its client once. A refusal now would bounce it.
WAY_BACK_OPTIONS = {
    "content_filter": "",
    "smtpd_proxy_filter": "",
    "smtpd_tls_security_level": "none",
    "mynetworks": "127.0.0.0/8",
    "smtpd_authorized_xforward_hosts": "127.0.0.0/8",
    "smtpd_client_restrictions": "",
    "smtpd_helo_restrictions": "",
    "smtpd_sender_restrictions": "",
    "smtpd_relay_restrictions": "permit_mynetworks,reject",
    "smtpd_recipient_restrictions": "",
    "smtpd_data_restrictions": "",
    "smtpd_end_of_data_restrictions": "",
    "smtpd_reject_unlisted_sender": "no",
    "smtpd_recipient_limit": "1000",
    "smtpd_client_event_limit_exceptions": "static:all",
    "smtpd_upstream_proxy_protocol": "",
    "smtpd_command_filter": "",
    "smtpd_discard_ehlo_keywords": "",
    "smtpd_discard_ehlo_keyword_address_maps": "",
}

_ADD = "Add the -o lines to the entry that you have"
_OVERRIDE = "receive_override_options"


@dataclass(frozen=True, slots=True)
class Entry:
    name: str
    kind: str
    columns: str  # from "private" to the command
    options: dict[str, str]
    comment: str = ""
    is_new: bool = False  # otherwise the site has the entry, and gains only the options

    @property
    def service(self) -> str:
        return f"{self.name}/{self.kind}"

    def __str__(self) -> str:
        lines = [f"# {self.comment}"] * bool(self.comment) + [f"{self.name:<10} {self.kind}  {self.columns}"]
        for number, (name, value) in enumerate(self.options.items()):
            option = option_text(name, value)
            # The site's own entries get an option a line, to be easy to merge.
            if self.is_new and number and len(lines[-1]) + len(option) < WIDTH:
                lines[-1] += f" {option}"
            else:
                lines.append(f"  {option}" if len(option) < WIDTH else "  " + _folded(option))
        return "\n".join(lines) + "\n"


def option_text(name: str, value: str) -> str:
    return f"-o {{ {name} = {value} }}" if re.search(r"\s", value) else f"-o {name}={value}"


def _folded(option: str) -> str:
    return option.replace(" = ", " =\n       ").replace(", ", ",\n       ")


@dataclass(frozen=True, slots=True)
class PostfixTraits:
    """What the lines depend on in the site's Postfix."""

    has_postscreen: bool = False
    has_inline_regexp: bool = True


STOCK = PostfixTraits()


def text(entries: Iterable[Entry]) -> str:
    return "".join(f"\n{entry}" if entry.comment else str(entry) for entry in entries).lstrip()


def proxy_entries(settings: Settings, traits: PostfixTraits = STOCK) -> list[Entry]:
    """With these settings' addresses. Only a filter before the queue can be on a Unix socket."""
    defaults, entries, ways_back = Settings(), [], []
    for is_outbound, proxy, default in (
        (False, settings.inbound, defaults.inbound),
        (True, settings.outbound, defaults.outbound),
    ):
        listener = parse_listen(proxy.listen or default.listen or "")
        next_hop = parse_relay(proxy.relay)[1]
        before_queue = settings.inbound.before_queue or bool(listener.path)
        entry = _submission(settings, traits) if is_outbound else _port_25(traits)
        if listener.path:
            comment = (
                f"{entry.comment}\n# Its fifth column must be n: in a chroot, smtpd cannot reach the socket."
            )
            entry = replace(entry, columns="n  -  n  -  -  smtpd", comment=comment)
        entries.append(replace(entry, options=_filter(listener, before_queue) | entry.options))
        next_hop = parse_relay(default.relay)[1] if next_hop.path else next_hop
        ways_back.append(_way_back(next_hop, before_queue, is_outbound))
    comment = "The way to spamd from the queue."
    transport = Entry(TRANSPORT, "unix", "-  -  n  -  10  smtp", TRANSPORT_OPTIONS, comment, is_new=True)
    return [*entries, transport, *ways_back]


def _filter(listener: Endpoint, before_queue: bool) -> dict[str, str]:
    if not before_queue:  # addresses are rewritten here, so a signer sees them as they will leave
        return {"content_filter": f"{TRANSPORT}:[{listener.host}]:{listener.port}", _OVERRIDE: ""}
    place = f"unix:{listener}" if listener.path else str(listener)
    return {"smtpd_proxy_filter": place, "smtpd_proxy_options": "speed_adjust", "smtpd_milters": ""}


def _port_25(traits: PostfixTraits) -> Entry:
    if traits.has_postscreen:
        return Entry("smtpd", "pass", "-  -  -  -  -  smtpd", {}, f"Mail from postscreen. {_ADD}.")
    return Entry("smtp", "inet", "n  -  -  -  -  smtpd", {}, f"Mail from outside. {_ADD}.")


def _submission(settings: Settings, traits: PostfixTraits | None) -> Entry:
    """With no traits it is for the milter, which is told the login by its protocol."""
    accepted = ",".join(f"{name if '@' in name else name + '@'}=OK" for name in settings.feedback_names)
    options = {
        "smtpd_sasl_auth_enable": "yes",
        "smtpd_relay_restrictions": "permit_sasl_authenticated,reject",
        "smtpd_reject_unlisted_recipient": "no",
        "smtpd_recipient_restrictions": f"check_recipient_access inline:{{{accepted}}}, "
        "reject_unlisted_recipient",
    }
    if traits and traits.has_inline_regexp:
        options["smtpd_relay_restrictions"] = f"{NOTE_LOGIN}, permit_sasl_authenticated,reject"
    elif traits:
        options["smtpd_sasl_authenticated_header"] = "yes"
    comment = f"Logged-in users. {_ADD}, and to submissions (port 465)."
    return Entry("submission", "inet", "n  -  -  -  -  smtpd", options, comment)


def _way_back(place: Endpoint, before_queue: bool, is_outbound: bool) -> Entry:
    """It does what the entry in front of the filter has left undone, and nothing twice."""
    options = {_OVERRIDE: "no_unknown_recipient_checks"}
    if not before_queue:
        options[_OVERRIDE] += ",no_header_body_checks,no_milters,no_address_mappings"
    elif is_outbound:
        options["milter_macro_daemon_name"] = "ORIGINATING"
    else:
        options[_OVERRIDE] += ",no_milters"
    comment = f"The way back for {'outbound' if is_outbound else 'inbound'} mail."
    return Entry(str(place), "inet", "n  -  n  -  -  smtpd", options | WAY_BACK_OPTIONS, comment, is_new=True)


def _pickup(left_undone: str) -> Entry:
    options = _filter(parse_listen(Settings().outbound.listen or ""), False) | {_OVERRIDE: left_undone}
    return Entry(
        "pickup", "unix", "n  -  -  60  1  pickup", options, f"Mail from the sendmail command. {_ADD}."
    )


def snippets() -> dict[str, str]:
    """The files in config/postfix/ that are written from here."""
    on_socket = proxy_entries(Settings(outbound=Outbound(listen="/run/spamd-filter/outbound.sock")))
    set_ups = {
        "after-queue": proxy_entries(Settings()),
        "before-queue": proxy_entries(Settings(inbound=Inbound(before_queue=True))),
        "unix-socket": [on_socket[1], on_socket[-1]],
        "webmail": [_pickup("")],
        "webmail-before-queue": [_pickup("no_header_body_checks,no_milters,no_address_mappings")],
        "milter": [_submission(Settings(), None)],
    }
    return {f"{name}.master.cf": text(entries) for name, entries in set_ups.items()}


if __name__ == "__main__":
    for file_name, snippet in snippets().items():
        Path("config/postfix", file_name).write_text(snippet)
