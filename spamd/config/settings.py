"""All settings, and those of the service."""

import ipaddress
from typing import Annotated

import msgspec

from spamd.config.dns import DnsSettings
from spamd.config.entries import check_alias_names, check_local_parts, check_own_domains, check_senders
from spamd.config.learning import FeatureSettings, ModelSettings, SilenceSettings
from spamd.config.listeners import Inbound, Limits, Listener, Outbound, Spamc, Web
from spamd.config.section import Section, doc
from spamd.lesson import HAM, SPAM

Name = Annotated[str, msgspec.Meta(pattern=r"\A[a-z][a-z0-9-]{0,30}\Z")]
ONE_LINE = r"\A[^\x00-\x1f\x7f]{0,60}\Z"


class Tagging(Section, frozen=True):
    tag: Annotated[str, doc("Put in front of the Subject of spam.", pattern=ONE_LINE)] = "[SPAM] "
    subject: Annotated[bool, doc("false adds headers only, which keeps DKIM signatures valid.")] = True
    threshold: Annotated[float, doc("Mail from this score up is spam.", ge=-100, le=100)] = 5.0
    trial: Annotated[bool, doc("Add X-Spamd-Trial and touch nothing else, beside another filter.")] = False


class Label(Section, frozen=True):
    address: Annotated[str | None, doc("Local part of its feedback address; the label's name if unset.")] = (
        None
    )
    tag: Annotated[str, doc("Put in front of the Subject.", pattern=ONE_LINE)] = ""
    junk: Annotated[bool, doc("It counts as spam in the score and in X-Spam-Flag.")] = False

    def __post_init__(self) -> None:
        check_local_parts("address", [self.address] if self.address else [])


class PolicySettings(Section, frozen=True):
    refuse_above: Annotated[float | None, doc("Refuse mail above this score, before the queue only.")] = None
    allow: Annotated[
        tuple[str, ...], doc("Addresses and domains whose mail is ham if it passed DMARC, DKIM or SPF.")
    ] = ()
    block: Annotated[tuple[str, ...], doc("Addresses and domains whose mail is spam.")] = ()
    exempt: Annotated[
        tuple[str, ...], doc("Recipients and recipient domains whose mail is neither tagged nor refused.")
    ] = ()
    authserv_id: Annotated[
        str | None, doc("The name in Authentication-Results that our MTA puts above its Received line.")
    ] = None

    def __post_init__(self) -> None:
        for name in ("allow", "block", "exempt"):
            check_senders(name, getattr(self, name))


class FeedbackSettings(Section, frozen=True):
    spam: Annotated[tuple[str, ...], doc("Local parts that take reports of spam.")] = ("spam",)
    ham: Annotated[tuple[str, ...], doc("Local parts that take reports of good mail.")] = (
        "ham",
        "notspam",
        "not-spam",
    )
    secret_addresses: Annotated[bool, doc("Take reports to spam+KEY@ on the inbound listener.")] = False
    acknowledge: Annotated[bool, doc("Answer each report by mail, through outbound.relay.")] = False
    burst: Annotated[int, doc("Messages that one user may report at once.", ge=1)] = 500
    per_hour: Annotated[int, doc("Messages that one user may report per hour after that.", ge=1)] = 100
    override_days: Annotated[float, doc("How long a report decides for near copies.", ge=0)] = 30.0
    agreement: Annotated[int, doc("Users whose reports together decide for everyone.", ge=1)] = 3

    def __post_init__(self) -> None:
        check_local_parts("spam", self.spam)
        check_local_parts("ham", self.ham)


class Attachments(Section, frozen=True):
    read: Annotated[bool, doc("Read attached files. Their text is then kept, as a body's is.")] = True


class Retention(Section, frozen=True):
    mail_days: Annotated[float, doc("How long scanned mail is remembered.", gt=0)] = 14.0
    lessons: Annotated[int, doc("Lessons kept; past it, the weakest and oldest go.", ge=10)] = 100_000


class Settings(Section, frozen=True):
    database: Annotated[
        str, doc("sqlite:////PATH or postgresql+psycopg://USER@HOST/NAME.", pattern="^(sqlite|postgresql)")
    ] = "sqlite:////var/lib/spamd/spamd.db"
    domains: Annotated[
        tuple[str, ...], doc("Domains that have feedback addresses. Empty means the reporter's own.")
    ] = ()
    aliases: Annotated[
        dict[str, str | tuple[str, ...]],
        doc(
            "Maps an address, a login or an @domain to the user's address or @domain, "
            "or a shared address to a list of its readers."
        ),
    ] = {}
    postfix_config: Annotated[
        str | None, doc("Postfix's folder, whose aliases tell who reads a shared address. null asks none.")
    ] = "/etc/postfix"
    workers: Annotated[int, doc("Processes that scan mail.", ge=1, le=256)] = 1
    networks: Annotated[tuple[str, ...], doc("Who may connect over TCP.")] = ("127.0.0.0/8", "::1/128")
    inbound: Annotated[Inbound, doc("The proxy that scans.")] = Inbound()
    outbound: Annotated[Outbound, doc("The proxy that takes reports.")] = Outbound()
    milter: Annotated[Listener, doc("The milter, for Postfix and Sendmail.")] = Listener()
    spamc: Annotated[Spamc, doc("SpamAssassin's protocol, for spamc and Exim.")] = Spamc()
    local: Annotated[Listener, doc("The Unix socket behind `spamd filter` and `spamd report`.")] = Listener()
    web: Annotated[Web, doc("The dashboard, /metrics and /healthz.")] = Web()
    tagging: Annotated[Tagging, doc("How a verdict shows in the mail.")] = Tagging()
    labels: Annotated[dict[Name, Label], doc("Labels besides ham and spam, by name.")] = {}
    policy: Annotated[PolicySettings, doc("Rules that stand above the model.")] = PolicySettings()
    dns: Annotated[DnsSettings, doc("Checks of the sender, and block lists.")] = DnsSettings()
    feedback: Annotated[FeedbackSettings, doc("Reports from users.")] = FeedbackSettings()
    attachments: Annotated[Attachments, doc("PDFs, documents, archives and QR codes.")] = Attachments()
    silence: Annotated[SilenceSettings, doc("Learning from uncorrected verdicts.")] = SilenceSettings()
    retention: Annotated[Retention, doc("What the database keeps.")] = Retention()
    limits: Annotated[Limits, doc("Bounds on size, load and time.")] = Limits()
    features: Annotated[FeatureSettings, doc("What the model sees.")] = FeatureSettings()
    model: Annotated[ModelSettings, doc("How the model learns.")] = ModelSettings()

    def __post_init__(self) -> None:
        check_own_domains(self.domains)
        if self.policy.allow and not (self.dns.resolvers or self.policy.authserv_id):
            raise ValueError(
                "policy.allow needs dns.resolvers or policy.authserv_id, to tell a sender from a forger"
            )
        check_alias_names(self.aliases)
        for network in self.networks:
            ipaddress.ip_network(network, strict=False)
        names_by_address: dict[str | None, str] = {}
        for name, listener in self.listeners.items():
            if (other := names_by_address.setdefault(listener.listen, name)) != name:
                raise ValueError(
                    f"{other} and {name} both listen on {listener.listen}. Give each its own address"
                )
        if HAM in self.labels or SPAM in self.labels:
            raise ValueError('labels: "ham" and "spam" are built in; list only further labels')
        if self.local.listen and not self.local.socket_path:
            raise ValueError(f'"{self.local.listen}" must be the path of a Unix socket')

    @property
    def listeners(self) -> dict[str, Listener]:
        """Those that are on, by name."""
        fields = msgspec.structs.asdict(self).items()
        return {name: value for name, value in fields if isinstance(value, Listener) and value.listen}

    @property
    def feedback_names(self) -> dict[str, str]:
        """The label that each feedback address teaches, by its local part or the whole address."""
        further = {label.address or name: name for name, label in self.labels.items()}
        return dict.fromkeys(self.feedback.spam, SPAM) | dict.fromkeys(self.feedback.ham, HAM) | further

    @property
    def label_names(self) -> tuple[str, ...]:
        """The model's classes, in the order of its columns."""
        return (HAM, SPAM, *sorted(self.labels))

    @property
    def junk_labels(self) -> frozenset[str]:
        """Those that count as spam."""
        return frozenset({SPAM, *(name for name, label in self.labels.items() if label.junk)})

    @property
    def tags(self) -> tuple[str, ...]:
        """Every Subject tag that we may have written."""
        return tuple(tag for tag in (self.tagging.tag, *(x.tag for x in self.labels.values())) if tag.strip())
