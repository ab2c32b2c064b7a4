"""Which kinds of good mail a store holds. Lessons and estimates say little about a kind that it lacks."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from spamd.lesson import HAM
from spamd.mail.excerpt import Excerpt
from spamd.store.records import Lesson

FEW = 20  # with fewer good examples than this, a kind or a language is lacking
_SAMPLED_CHARACTERS = 500
_FEWEST_LETTERS = 40  # that tell a language
_SURE = 0.9
_NO_LANGUAGE = "zxx"  # ISO 639-2

_REPORT = re.compile(rb"^content-type: *multipart/report", re.IGNORECASE | re.MULTILINE)  # RFC 6522
_POSTABLE = re.compile(rb"^(?:list-post: *<|mailing-list:)", re.IGNORECASE | re.MULTILINE)  # RFC 2369 3.4
_GENERATED = re.compile(rb"^auto-submitted: *auto", re.IGNORECASE | re.MULTILINE)  # RFC 3834 5
_BULK = re.compile(rb"^(?:list-(?:id|unsubscribe):|precedence: *(?:bulk|list))", re.IGNORECASE | re.MULTILINE)
_ANSWER = re.compile(rb"^(?:in-reply-to|references):", re.IGNORECASE | re.MULTILINE)
_NEWS_SENDER = re.compile(r"news|nieuws|digest|marketing")
_ROBOT = re.compile(
    r"no.?t?.?reply|notif|alert|receipt|invoic|billing|orders?\b|shipping|accounts?\b|security|^(?:root|cron)\b"
)
_OPT_OUT = re.compile(
    r"unsubscribe|abmelden|abbestellen|désabonn|désinscri|darse de baja|отписаться|退订|配信停止"
)
_ADDRESS = re.compile(r"(?<!\S)\S*?(?:://|@)\S*")


class MailKind(StrEnum):
    PERSONAL = "personal"
    NEWSLETTER = "newsletter"
    NOTICE = "notice"
    BOUNCE = "bounce"
    DISCUSSION = "discussion"  # on a mailing list. It stands in for no other kind, and many sites get none


@dataclass(frozen=True, slots=True)
class LanguageGap:
    language: str  # its ISO 639 code
    ham: int
    spam: int


@dataclass(frozen=True, slots=True)
class Variety:
    ham_by_kind: dict[MailKind, int]
    lacking_kinds: list[MailKind]
    lacking_languages: list[LanguageGap]  # the most spam first


def variety_of(lessons: Iterable[Lesson]) -> Variety:
    """A language is lacking if there is enough spam in it to teach that it means spam, and little ham."""
    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    kinds = dict.fromkeys(MailKind, 0)
    ham: Counter[str] = Counter()
    spam: Counter[str] = Counter()
    for lesson in lessons:
        excerpt = Excerpt.decode(lesson.excerpt)
        if lesson.label == HAM:
            kinds[kind_of(excerpt)] += 1
        if language := _language_of(excerpt, identifier):
            (ham if lesson.label == HAM else spam)[language] += 1
    return Variety(
        kinds,
        [kind for kind, count in kinds.items() if count < FEW and kind is not MailKind.DISCUSSION],
        [LanguageGap(x, ham[x], count) for x, count in spam.most_common() if ham[x] < FEW <= count],
    )


def kind_of(excerpt: Excerpt) -> MailKind:
    """By what senders declare in the headers, and failing that by their habits. It changes no verdict."""
    headers, mailbox = excerpt.headers, excerpt.sender.partition("@")[0]
    if excerpt.returned_ids or mailbox.startswith(("mailer-daemon", "postmaster")) or _REPORT.search(headers):
        return MailKind.BOUNCE
    if _GENERATED.search(headers):
        return MailKind.NOTICE
    if _POSTABLE.search(headers):
        return MailKind.DISCUSSION
    if _ANSWER.search(headers) and not _ROBOT.search(mailbox):
        return MailKind.DISCUSSION if _BULK.search(headers) else MailKind.PERSONAL
    if _BULK.search(headers) or _NEWS_SENDER.search(mailbox) or _OPT_OUT.search(excerpt.text.lower()):
        return MailKind.NEWSLETTER
    return MailKind.NOTICE if _ROBOT.search(mailbox) else MailKind.PERSONAL


def _language_of(excerpt: Excerpt, identifier: LanguageIdentifier) -> str | None:
    text = _ADDRESS.sub("", f"{excerpt.subject}\n{excerpt.text}"[:_SAMPLED_CHARACTERS])
    if sum(map(str.isalpha, text)) < _FEWEST_LETTERS:
        return None
    language, probability = identifier.classify(text)
    return str(language) if probability >= _SURE and language != _NO_LANGUAGE else None
